/** A program whose calls went past the proxy would otherwise run to its end with no sign of the debugger. */
import * as vscode from 'vscode';
import { DEBUG_TYPE } from '../../../core/protocol/debugger.ts';
import type { Extension } from '../extension.ts';
import { launchAgain } from './launch.ts';

const TRANSPARENT = 'Debug in Transparent Mode';
const ADVICE = 'Show What to Check';

export function warnOfNoCalls(ext: Extension): void {
  async function warn(session: vscode.DebugSession, advice: string): Promise<void> {
    const { transparent, upstreams } = session.configuration;
    const hasRemedy = !transparent && !upstreams;
    const remedy = hasRemedy ? ' If its endpoint is set in its code or a .env file, use transparent mode.' : '';
    const message = `The program ended, and no model call arrived.${remedy}`;
    const pressed = await vscode.window.showWarningMessage(message, ...(hasRemedy ? [TRANSPARENT] : []), ADVICE);
    if (pressed === TRANSPARENT) await launchAgain(session, { transparent: true });
    if (pressed === ADVICE)
      await vscode.commands.executeCommand('agentXray.openText', {
        title: 'What to check',
        text: advice,
        language: 'markdown',
      });
  }

  ext.keep(
    vscode.debug.registerDebugAdapterTrackerFactory(DEBUG_TYPE, {
      createDebugAdapterTracker(session) {
        let hadCalls = false;
        let said = '';
        return {
          onDidSendMessage({ event, body }: { event?: string; body?: { exitCode?: number; output?: string } }) {
            hadCalls ||= event === 'agentXray.run';
            if (event === 'output' && !hadCalls) said += body?.output ?? '';
            // A program that failed says why in its terminal.
            if (event === 'exited' && body?.exitCode === 0 && !hadCalls) ext.background(warn(session, said));
          },
        };
      },
    }),
  );
}
