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
  /** The id of the latest run of each debug session that has not ended. */
  const running = new Map<vscode.DebugSession, string>();
  let pausedAt: { sessionId: string; seq: number } | undefined;

  function begin({ sessionId, restartOf }: DebugEvents['agentXray.run'], session: vscode.DebugSession): void {
    launches.set(sessionId, session);
    running.set(session, sessionId);
    pausedAt = undefined;
    const place = restartOf
      ? { tab: 'compare', compared: [{ sessionId: restartOf.session, isBaseline: true }, { sessionId }] }
      : { tab: 'overview' };
    const options = { sessionId, ...place, preserveFocus: true, viewColumn: panelColumn() };
    ext.background(vscode.commands.executeCommand('agentXray.openPanel', options));
  }

  /** The panel follows the run again, unless the user has picked something else. */
  function letGo(): void {
    const { sessionId, selection } = focus.current;
    if (sessionId === pausedAt?.sessionId && selection?.seq === pausedAt.seq) focus.set({ selection: null });
    pausedAt = undefined;
  }

  /** The panel shows the call that Continue would let go, or the frame that was picked. Its id is its call's number. */
  async function selectActiveFrame(): Promise<void> {
    const frame = vscode.debug.activeStackItem;
    const sessionId = frame && running.get(frame.session);
    if (!sessionId || !(frame instanceof vscode.DebugStackFrame)) return;
    const [bar] = (await ext.client.query('context.chart', { sessionId, offset: frame.frameId - 1, limit: 1 })).bars;
    const isStale = vscode.debug.activeStackItem !== frame || running.get(frame.session) !== sessionId;
    if (isStale || bar?.number !== frame.frameId) return;
    pausedAt = { sessionId, seq: bar.seq };
    // Overview is about the whole run, and would not show the call.
    focus.set({ sessionId, selection: { seq: bar.seq }, ...(focus.current.tab === 'overview' && { tab: 'context' }) });
  }

  ext.keep(
    vscode.debug.onDidChangeActiveStackItem(() => ext.background(selectActiveFrame())),
    onDebugEvent('agentXray.run', begin),
    // The editor may have got to the frame before its call was stored. And a new run has just taken the panel.
    onDebugEvent('agentXray.paused', ({ call }, session) => {
      const frame = vscode.debug.activeStackItem;
      if (!(frame instanceof vscode.DebugStackFrame)) return;
      const isAway = running.get(frame.session) !== focus.current.sessionId;
      if (isAway || (frame.session === session && frame.frameId === call)) ext.background(selectActiveFrame());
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
