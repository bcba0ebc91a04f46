/** The X-ray Terminal: the user's own shell, whose programs call their models through a capture proxy. */
import * as vscode from 'vscode';
import type { Extension } from './extension.ts';
import type { TerminalCapture } from './terminal/terminal-capture.ts';

const GREETING = 'Model calls made here show in the X-ray panel.\r\n';
const KINDS = [
  {
    name: 'X-ray Terminal',
    command: 'agentXray.openTerminal',
    profile: 'agentXray.terminal',
    isTransparent: false,
  },
  {
    name: 'X-ray Terminal (Transparent)',
    command: 'agentXray.openTransparentTerminal',
    profile: 'agentXray.transparentTerminal',
    isTransparent: true,
  },
] as const;

export function registerTerminal(ext: Extension): void {
  const captures = new Map<unknown, TerminalCapture>();
  const captureOf = (terminal: vscode.Terminal) => captures.get(idOf(terminal));

  async function prepare({ name, isTransparent }: (typeof KINDS)[number]): Promise<vscode.TerminalOptions> {
    const { TerminalCapture } = await import('./terminal/terminal-capture.ts');
    const capture = new TerminalCapture(ext, name, isTransparent);
    const env = { ...(await capture.start()), AGENT_XRAY_TERMINAL: crypto.randomUUID() };
    captures.set(env.AGENT_XRAY_TERMINAL, capture);
    ext.proxies.add(capture);
    // The proxy ends with this window, so the terminal must not be restored into the next.
    return { name, env, iconPath: new vscode.ThemeIcon('pulse'), message: GREETING, isTransient: true };
  }

  for (const kind of KINDS) {
    ext.command(kind.command, async () => void vscode.window.createTerminal(await prepare(kind)));
    const provideTerminalProfile = async () => new vscode.TerminalProfile(await prepare(kind));
    ext.keep(vscode.window.registerTerminalProfileProvider(kind.profile, { provideTerminalProfile }));
  }
  ext.keep(
    // The editor does not reveal a profile's terminal while its panel is closed.
    vscode.window.onDidOpenTerminal((terminal) => captureOf(terminal) && terminal.show()),
    vscode.window.onDidStartTerminalShellExecution(({ terminal, execution }) =>
      captureOf(terminal)?.commandStarted(execution),
    ),
    vscode.window.onDidEndTerminalShellExecution(({ terminal, execution }) =>
      captureOf(terminal)?.commandEnded(execution),
    ),
    vscode.window.onDidCloseTerminal((terminal) => {
      const capture = captureOf(terminal);
      if (!capture) return;
      captures.delete(idOf(terminal));
      ext.proxies.delete(capture);
      ext.background(capture.close());
    }),
  );
}

/** A variable is all that ties a profile to the terminal that the editor makes of it. */
function idOf({ creationOptions }: vscode.Terminal): unknown {
  return 'env' in creationOptions ? creationOptions.env?.AGENT_XRAY_TERMINAL : undefined;
}
