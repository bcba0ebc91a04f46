/** The X-ray panel follows the runs that this window launches, and can start one again from a call. */
import * as vscode from 'vscode';
import { UserError } from '../../../core/log/user-error.ts';
import { DEBUG_TYPE, type DebugEvents } from '../../../core/protocol/debugger.ts';
import type { Extension } from '../extension.ts';
import { panelColumn } from './columns.ts';
import { launchAgain } from './launch.ts';

export function onDebugEvent<Name extends keyof DebugEvents>(
  name: Name,
  listener: (body: DebugEvents[Name], session: vscode.DebugSession) => void,
): vscode.Disposable {
  return vscode.debug.onDidReceiveDebugSessionCustomEvent(({ session, event, body }) => {
    if (session.type === DEBUG_TYPE && event === name) listener(body as DebugEvents[Name], session);
  });
}

export function followRuns(ext: Extension): void {
  const { focus } = ext;
  /** By the id of the run's session. A configuration's `env` may hold keys, so this is never stored. */
  const launches = new Map<string | null, vscode.DebugSession>();
  const running = new Set<vscode.DebugSession>();
  let pausedAt: { sessionId: string; seq: number } | undefined;

  function begin({ sessionId, restartOf }: DebugEvents['agentXray.run'], session: vscode.DebugSession): void {
    launches.set(sessionId, session);
    running.add(session);
    pausedAt = undefined;
    const place = restartOf
      ? { tab: 'compare', compared: [{ sessionId: restartOf.session, isBaseline: true }, { sessionId }] }
      : { tab: 'context' };
    const options = { sessionId, ...place, preserveFocus: true, viewColumn: panelColumn() };
    ext.background(vscode.commands.executeCommand('agentXray.openPanel', options));
  }

  /** The panel follows the run again, unless the user has picked something else. */
  function letGo(): void {
    const { sessionId, selection } = focus.current;
    if (sessionId === pausedAt?.sessionId && selection?.seq === pausedAt.seq) focus.set({ selection: null });
    pausedAt = undefined;
  }

  /** A frame's id is its call's number. */
  async function selectFrame(frameId: number): Promise<void> {
    const paused = pausedAt;
    if (!paused) return;
    const { sessionId } = paused;
    const [bar] = (await ext.client.query('context.chart', { sessionId, offset: frameId - 1, limit: 1 })).bars;
    if (pausedAt === paused && bar?.number === frameId) focus.set({ sessionId, selection: { seq: bar.seq } });
  }

  ext.keep(
    vscode.debug.onDidChangeActiveStackItem((item) => {
      if (item instanceof vscode.DebugStackFrame && item.session === launches.get(pausedAt?.sessionId ?? null))
        ext.background(selectFrame(item.frameId));
    }),
    onDebugEvent('agentXray.run', begin),
    onDebugEvent('agentXray.paused', ({ sessionId, seq }) => {
      pausedAt = { sessionId, seq };
      focus.set({ sessionId, selection: { seq } });
    }),
    vscode.debug.registerDebugAdapterTrackerFactory(DEBUG_TYPE, {
      createDebugAdapterTracker: () => ({
        onDidSendMessage({ command, success }: { command?: string; success?: boolean }) {
          if (command === 'continue' && success) letGo();
        },
      }),
    }),
    vscode.debug.onDidTerminateDebugSession((session) => running.delete(session)),
    focus.onChange(({ sessionId }) =>
      ext.background(vscode.commands.executeCommand('setContext', 'agentXray.canRestart', launches.has(sessionId))),
    ),
  );

  ext.command('agentXray.restartFromCall', async () => {
    const sessionId = ext.requireSession();
    const session = launches.get(sessionId);
    if (!session) throw new UserError('invalid', 'Only a run that was debugged in this window can be restarted.');
    const call = await ext.client.query('context.call', { sessionId, seq: focus.current.selection?.seq, rowLimit: 1 });
    if (!call) throw new UserError('not-found', 'Select a call in the X-ray panel first.');
    if (running.has(session)) await vscode.debug.stopDebugging(session);
    return launchAgain(session, { restartFrom: { session: sessionId, call: call.number }, noDebug: false });
  });
}
