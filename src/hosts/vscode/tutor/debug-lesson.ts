/** Chapter 11's button: debugs the lunch agent on the editor's own Node, against a scripted model on loopback. */
import * as vscode from 'vscode';
import { DEBUG_TYPE } from '../../../core/protocol/debugger.ts';
import { jumpTo } from '../../../core/protocol/view.ts';
import { addBreakpoint } from '../debug/breakpoints.ts';
import type { Configuration } from '../debug/launch.ts';
import { onDebugEvent } from '../debug/runs.ts';
import type { Extension } from '../extension.ts';
import { markDone } from './book.ts';
import type { Hints } from './hints.ts';

const NAME = 'The lunch agent (scripted model)';
const BREAKPOINT = 'lost "allergic to peanuts"';
const FORGETFUL_CALL = 4;
const HINT =
  'This request has lost the allergy. Write “Mina is allergic to peanuts.” at the end of its system prompt, and press F5.';

const isLesson = (session: vscode.DebugSession) => session.type === DEBUG_TYPE && session.name === NAME;

export function registerDebugLesson(ext: Extension, hints: Hints): void {
  /** It stays up, since a run can be restarted from the panel after it has ended. */
  let model: Promise<string> | undefined;
  let running: vscode.DebugSession | undefined;
  let isRestart = false;
  /** Ours to take away again, so that the reader's own runs do not inherit it. */
  let added: vscode.Breakpoint | undefined;
  const done = (step: string) => ext.background(markDone(ext, step));

  async function startModel(): Promise<string> {
    const { startLunchModel } = await import('./lunch-model.ts');
    const started = await startLunchModel(() => done('put-back'));
    ext.keep(started);
    return started.baseUrl;
  }

  function removeBreakpoint(): void {
    if (added) vscode.debug.removeBreakpoints([added]);
    added = undefined;
  }

  ext.command('agentXray.book.debug', async () => {
    if (running) await vscode.debug.stopDebugging(running);
    const cwd = ext.context.asAbsolutePath('media/book/lunch-agent');
    const configuration: Configuration = {
      type: DEBUG_TYPE,
      request: 'launch',
      name: NAME,
      command: [process.execPath, 'agent.mjs'],
      cwd,
      env: { ELECTRON_RUN_AS_NODE: '1' },
      upstreams: { openai: await (model ??= startModel()) },
      scripted: true,
    };
    if (!(await vscode.debug.startDebugging(undefined, configuration))) removeBreakpoint();
  });

  ext.keep(
    // Here, and not in the command, so that a restart from the panel has the breakpoint too.
    vscode.debug.registerDebugConfigurationProvider(DEBUG_TYPE, {
      resolveDebugConfiguration(_, configuration) {
        if (configuration.name !== NAME) return configuration;
        // The end of the run before may be told only after this, and must leave the breakpoint alone.
        running = undefined;
        added = addBreakpoint(BREAKPOINT) ?? added;
        return configuration;
      },
    }),
    vscode.debug.onDidStartDebugSession((session) => isLesson(session) && (running = session)),
    onDebugEvent('agentXray.run', ({ restartOf }, session) => {
      if (!isLesson(session)) return;
      isRestart = restartOf !== undefined;
      if (isRestart) done('debugger');
    }),
    onDebugEvent('agentXray.paused', ({ call, side }, session) => {
      if (!isLesson(session) || isRestart || call !== FORGETFUL_CALL || side !== 'request') return;
      done('lost');
      ext.focus.set(jumpTo('context', 'changes'));
      // The request's document now covers the book.
      hints.show(HINT, 'Back to the Chapter', 'agentXray.openBook', 'debugger');
    }),
    vscode.debug.onDidTerminateDebugSession((session) => {
      if (session !== running) return;
      running = undefined;
      removeBreakpoint();
    }),
  );
}
