/**
 * The editor's switch for `listen`. While the setting is on, each window runs our own command line as a child, so that
 * no call passes through the extension host. One of them has the port, and the rest wait to take over.
 */
import { type ChildProcess, fork } from 'node:child_process';
import * as vscode from 'vscode';
import { UserError } from '../../core/log/user-error.ts';
import { plainText } from '../../core/text/plain-text.ts';
import { envFileOf, type ListenReport } from '../../runtime/listen/report.ts';
import type { Extension } from './extension.ts';

const SETTING = 'agentXray.listen';
const NEW_PORT = 'newPort';

type Ready = Extract<ListenReport, { type: 'ready' }>;
type State = { type: 'off' } | { type: 'starting' } | Ready | { type: 'failed'; message: string };

export function registerListen(ext: Extension): void {
  const item = vscode.window.createStatusBarItem('listen', vscode.StatusBarAlignment.Right, 200);
  item.name = 'Agent X-ray: Listening';
  item.command = 'agentXray.showListening';
  const changed = new vscode.EventEmitter<void>();
  let state: State = { type: 'off' };
  let child: ChildProcess | undefined;

  function become(next: State): void {
    state = next;
    show(item, state);
    changed.fire();
  }

  function start(...flags: string[]): void {
    if (child) return;
    const started = runListen(ext, flags, {
      ready: (ready) => child === started && become(ready),
      ended(message) {
        if (child !== started) return;
        child = undefined;
        become({ type: 'failed', message });
        ext.showError(new UserError('unavailable', `Not listening. ${message}`));
      },
    });
    child = started;
    become({ type: 'starting' });
  }

  /** The child stores what it has, and then ends by itself, as it also does if this window dies. */
  function stop(): void {
    if (child?.connected) child.disconnect();
    child = undefined;
    become({ type: 'off' });
  }

  async function whenStarted(): Promise<Ready | undefined> {
    if (state.type !== 'starting') return state.type === 'ready' ? state : undefined;
    await new Promise<void>((resolve) => {
      const once = changed.event(() => resolve(void once.dispose()));
    });
    return whenStarted();
  }

  async function switchOn(...flags: string[]): Promise<Ready | undefined> {
    await setSwitch(true);
    start(...flags);
    return whenStarted();
  }

  ext.command('agentXray.startListening', async (how?: unknown) => {
    if (!(await switchOn(...(how === NEW_PORT ? ['--port', '0'] : [])))) return;
    // Its first item is the next step. A caller does not wait for the choice.
    ext.background(pickAction(ext, state));
  });
  ext.command('agentXray.stopListening', () => setSwitch(false));
  ext.command('agentXray.copyListenVariables', async () => {
    const ready = await switchOn();
    if (!ready) return;
    await vscode.env.clipboard.writeText(envFileOf(ready.variables));
    ext.news.say('Copied. Paste them into your program’s .env.');
  });
  ext.command('agentXray.showListening', () => pickAction(ext, state));

  const follow = () => (vscode.workspace.getConfiguration().get(SETTING) === true ? start() : stop());
  ext.keep(
    { dispose: stop },
    item,
    changed,
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration(SETTING) && follow()),
  );
  follow();
}

async function setSwitch(isOn: boolean): Promise<void> {
  const settings = vscode.workspace.getConfiguration();
  if (settings.get(SETTING) !== isOn) await settings.update(SETTING, isOn, vscode.ConfigurationTarget.Global);
}

function runListen(
  ext: Extension,
  flags: string[],
  on: { ready(ready: Ready): void; ended(message: string): void },
): ChildProcess {
  const child = fork(ext.context.asAbsolutePath('dist/node/cli.mjs'), ['listen', '--wait', ...flags], {
    env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' },
    execArgv: [],
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
  });
  let lastLine = '';
  child.stderr?.setEncoding('utf8').on('data', (text: string) => {
    const lines = text.split('\n').filter(Boolean);
    for (const line of lines) ext.log.info(line.replace(/^agent-xray:/, 'listen:'));
    lastLine = lines.at(-1)?.replace(/^agent-xray: /, '') ?? lastLine;
  });
  child.on('message', (report: ListenReport) => {
    if (report.type === 'ready') on.ready(report);
    else void vscode.window.showWarningMessage(plainText(report.message), 'Close');
  });
  child.on('error', (error) => on.ended(error.message));
  // Status 2 comes with a line that names the cause.
  child.on('close', (code, signal) => on.ended(code === 2 ? lastLine : `Its process ended (${signal ?? code}).`));
  return child;
}

function describe(state: State): string {
  if (state.type === 'failed') return plainText(state.message);
  if (state.type !== 'ready') return state.type === 'off' ? 'Not listening.' : 'Starting to listen…';
  const { port } = new URL(state.variables.OTEL_EXPORTER_OTLP_ENDPOINT ?? '');
  return `Listening on port ${port}${state.isOwn ? '' : ', in another window or a terminal'}.`;
}

function show(item: vscode.StatusBarItem, state: State): void {
  if (state.type === 'off') return item.hide();
  const icon = state.type === 'ready' ? '$(broadcast)' : '$(loading~spin)';
  item.text = state.type === 'failed' ? '$(warning) X-ray is not listening' : `${icon} X-ray`;
  item.tooltip = describe(state);
  item.accessibilityInformation = { label: item.tooltip };
  item.show();
}

async function pickAction(ext: Extension, state: State): Promise<void> {
  const run =
    (...command: [string, ...unknown[]]) =>
    () =>
      vscode.commands.executeCommand(...command);
  const first =
    state.type === 'failed'
      ? { label: '$(refresh) Try Again', run: run('agentXray.startListening') }
      : {
          label: '$(copy) Copy Variables',
          description: 'for your program’s .env, so that its calls appear in Sessions',
          run: run('agentXray.copyListenVariables'),
        };
  const move = {
    label: '$(arrow-swap) Use Another Port',
    description: 'the URLs change',
    run: run('agentXray.startListening', NEW_PORT),
  };
  const items = [
    first,
    ...(state.type === 'failed' && /^Port \d+ is in use/.test(state.message) ? [move] : []),
    { label: '$(output) Show Log', description: 'where calls go, and what arrived', run: () => ext.log.show() },
    { label: '$(debug-stop) Stop Listening', run: run('agentXray.stopListening') },
  ];
  // Only the first sentence fits.
  const placeHolder = describe(state).replace(/(?<=\.) .*/, '');
  await (await vscode.window.showQuickPick(items, { title: 'Agent X-ray', placeHolder }))?.run();
}
