/** The editor's side of the debugger. The adapter itself is `agent-xray dap`, in a process of its own. */
import * as vscode from 'vscode';
import { UserError } from '../../../core/log/user-error.ts';
import { DEBUG_TYPE } from '../../../core/protocol/debugger.ts';
import type { Extension } from '../extension.ts';
import { registerBreakpoints } from './breakpoints.ts';
import { registerEditCommands } from './edit-commands.ts';
import { registerLaunch } from './launch.ts';
import { warnOfNoCalls } from './no-calls.ts';
import { followRuns } from './runs.ts';

export function registerDebugger(ext: Extension): void {
  registerLaunch(ext);
  registerBreakpoints(ext);
  registerEditCommands(ext);
  followRuns(ext);
  warnOfNoCalls(ext);

  ext.keep(
    vscode.debug.registerDebugAdapterDescriptorFactory(DEBUG_TYPE, {
      async createDebugAdapterDescriptor(session) {
        if (!vscode.workspace.isTrusted)
          throw new UserError('unavailable', 'Debugging runs this workspace’s code. Trust the workspace first.');
        // The adapter reads prices from the store, and the daemon puts those of the settings there as it starts.
        const [{ Relay }] = await Promise.all([import('./relay.ts'), ext.client.query('defaults.get', {})]);
        return new vscode.DebugAdapterInlineImplementation(new Relay(ext, session));
      },
    }),
  );
}
