/** The X-ray Terminal: the user's own shell, whose programs call their models through a capture proxy. */
import * as vscode from 'vscode';
import { formatCost, formatShare, formatTokens, plural } from '../../core/text/format.ts';
import type { Extension } from './extension.ts';
import { plainText } from './plain-text.ts';

const NAME = 'X-ray Terminal';
const GREETING = 'Calls to OpenAI, Anthropic and Gemini from programs run here appear in the X-ray panel.\r\n';
const NO_CALL =
  'no model call arrived. A program has to take its base URL from OPENAI_BASE_URL, ANTHROPIC_BASE_URL or GOOGLE_GEMINI_BASE_URL, and neither its code nor your shell’s start-up file may set another.';

export function registerTerminal(ext: Extension): void {
  // A proxy's address is all that ties a profile to the terminal that the editor makes of it.
  const { client, proxies } = ext;

  async function prepare(): Promise<vscode.TerminalOptions> {
    const { startProxy } = await import('../../sources/proxy/proxy.ts');
    const sessionId = crypto.randomUUID();
    const proxy = await startProxy({ env: terminalEnvironment(), observe: client.observer({ sessionId }) });
    try {
      // The settings have to be in the kernel before the first call.
      await client.query('sessions.list', {});
      await client.task('openCapture', sessionId, NAME);
    } catch (error) {
      await proxy.dispose();
      throw error;
    }
    const { env } = proxy;
    proxies.set(env.OPENAI_BASE_URL, { ...proxy, sessionId });
    await vscode.commands.executeCommand('agentXray.openPanel', { sessionId, tab: 'context', preserveFocus: true });
    // The proxy ends with this window, so the terminal must not be restored into the next.
    return { name: NAME, env, iconPath: new vscode.ThemeIcon('pulse'), message: GREETING, isTransient: true };
  }

  ext.command('agentXray.openTerminal', async () => void vscode.window.createTerminal(await prepare()));
  ext.keep(
    vscode.window.registerTerminalProfileProvider('agentXray.terminal', {
      provideTerminalProfile: async () => new vscode.TerminalProfile(await prepare()),
    }),
    // The editor does not reveal a profile's terminal while its panel is closed.
    vscode.window.onDidOpenTerminal((terminal) => proxies.has(addressOf(terminal)) && terminal.show()),
    vscode.window.onDidCloseTerminal((terminal) => {
      const address = addressOf(terminal);
      const proxy = proxies.get(address);
      proxies.delete(address);
      if (proxy) ext.background(proxy.dispose().then(() => conclude(ext, proxy.sessionId)));
    }),
  );
}

function addressOf({ creationOptions }: vscode.Terminal): unknown {
  return 'env' in creationOptions ? creationOptions.env?.OPENAI_BASE_URL : undefined;
}

/** The user's terminal settings may name a base URL too, and calls have to go on to that one. */
function terminalEnvironment(): NodeJS.ProcessEnv {
  const platform = process.platform === 'win32' ? 'windows' : process.platform === 'darwin' ? 'osx' : 'linux';
  const settings = vscode.workspace.getConfiguration('terminal.integrated.env');
  const expand = (value: string) => value.replace(/\$\{env:([^}]+)\}/g, (_, name: string) => process.env[name] ?? '');
  const own = Object.entries(settings.get<Record<string, unknown>>(platform) ?? {}).map(
    ([name, value]) => [name, typeof value === 'string' ? expand(value) : undefined] as const,
  );
  return { ...process.env, ...Object.fromEntries(own) };
}

async function conclude(ext: Extension, sessionId: string): Promise<void> {
  const failure = await ext.client.task('finishCapture', sessionId);
  if (!(await ext.client.query('sessions.list', {})).some(({ id }) => id === sessionId)) return;
  if (failure) void vscode.window.showWarningMessage(plainText(`${NAME}: not all calls were stored. ${failure}`));

  const totals = await ext.client.query('ledger.totals', { sessionId });
  if (totals.calls === 0) {
    const { seq } = await ext.client.query('session.status', { sessionId });
    if (seq === 1) await ext.client.act('session.delete', { sessionId });
    if (!failure) void vscode.window.showInformationMessage(`${NAME}: ${NO_CALL}`);
    return;
  }

  const cached = totals.cacheShare ? ` (${formatShare(totals.cacheShare)} cached)` : '';
  const tokens = `${formatTokens(totals.input)} tokens in${cached}, ${formatTokens(totals.output)} out`;
  const cost = totals.usd === null ? 'cost unknown' : formatCost(totals);
  const bill = [plural(totals.calls, 'call'), totals.input === 0 ? 'no usage reported' : tokens, cost];
  const { findings } = await ext.client.query('findings.list', { sessionId });
  const [button, tab] =
    findings.length > 0 ? [`Show ${plural(findings.length, 'Finding')}`, 'findings'] : ['Show Costs', 'costs'];
  ext.offer(`${NAME}: ${bill.join(', ')}.`, button, 'agentXray.openPanel', { sessionId, tab });
}
