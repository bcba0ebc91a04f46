/** Everything that the extension adds to the editor. Each feature is one function over the shared `Extension`. */
import { registerAgentFiles } from './agent-files/index.ts';
import { registerBrowser } from './browser.ts';
import { registerChat } from './chat-view.ts';
import { registerCompare } from './compare.ts';
import { registerConfiguration } from './config/commands.ts';
import { registerSettings } from './config/settings.ts';
import { registerConnections } from './connections/commands.ts';
import { registerDebugger } from './debug/index.ts';
import { registerDocuments } from './documents.ts';
import { registerExports } from './exports.ts';
import { registerArgumentsEditor } from './gates/arguments-editor.ts';
import { registerGateNotifications } from './gates/notifications.ts';
import { registerListen } from './listen.ts';
import { registerLogs } from './logs/commands.ts';
import { registerMcp } from './mcp.ts';
import { registerPlugins } from './plugins.ts';
import { registerTheme } from './preferences.ts';
import { registerRecordings } from './recordings.ts';
import { registerAttach } from './server/attach.ts';
import { registerWorkspaceGraph } from './server/workspace-graph.ts';
import { registerSessions } from './sessions-view.ts';
import { registerShare } from './share.ts';
import { registerStartScreen } from './start-screen.ts';
import { registerStatusBar } from './status-bar.ts';
import { registerTerminal } from './terminal.ts';
import { registerTryAgain } from './try-again.ts';
import { registerTutor } from './tutor/index.ts';
import { registerXrayPanel } from './xray-panel.ts';

export const features = [
  registerSettings,
  registerXrayPanel,
  registerRecordings,
  registerDocuments,
  registerSessions,
  registerLogs,
  registerChat,
  registerConnections,
  registerConfiguration,
  registerPlugins,
  registerStatusBar,
  registerGateNotifications,
  registerArgumentsEditor,
  registerAgentFiles,
  registerTerminal,
  registerDebugger,
  registerListen,
  registerExports,
  registerShare,
  registerAttach,
  registerWorkspaceGraph,
  registerBrowser,
  registerCompare,
  registerTryAgain,
  registerMcp,
  registerTutor,
  registerTheme,
  registerStartScreen,
];
