/** The book's contents, and which of its steps the reader has done. */
import * as vscode from 'vscode';
import { UserError } from '../../../core/log/user-error.ts';
import { EXERCISES } from '../../../core/views/tutor/chapters.ts';
import type { Extension } from '../extension.ts';
import { showMenu } from '../quick-input.ts';
import { BOOK_CHAPTERS } from './contents.ts';
import type { Hints } from './hints.ts';

const WAS_OPENED = 'book.wasOpened';

/** Each is a walkthrough in the manifest, and is done once all of its steps are. */
const PARTS = [
  { id: 'start', label: 'Get started', steps: ['demo', 'context', 'subagents', 'connect'] },
  ...BOOK_CHAPTERS.map(({ id, number, title }) => ({ id, label: `${number}. ${title}`, steps: [id] })),
  { id: 'exercises', label: 'Three exercises', steps: EXERCISES.map(({ id }) => `exercise-${id}`) },
];

export function partAfter(id: string) {
  return PARTS[PARTS.findIndex((part) => part.id === id) + 1];
}

export function registerBook(ext: Extension, hints: Hints): void {
  const { contributes } = ext.context.extension.packageJSON as {
    contributes: { walkthroughs: { id: string; description: string; steps: { id: string }[] }[] };
  };
  const walkthroughOf = (id: string) => contributes.walkthroughs.find((walkthrough) => walkthrough.id === id);

  async function open(id: string): Promise<void> {
    const category = `${ext.context.extension.id}#${id}`;
    const show = (place: string | object) => vscode.commands.executeCommand('workbench.action.openWalkthrough', place);
    await show(category);
    if (ext.context.globalState.get(WAS_OPENED)) return;
    ext.background(ext.context.globalState.update(WAS_OPENED, true));
    // In a fresh profile, the page comes up on the editor's own walkthrough, whichever was asked for.
    await walkthroughShown();
    // Its tab would keep that one's title for good, so it is opened afresh.
    const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
    if (tab && !tab.input && /^(Welcome$|Walkthrough: )/.test(tab.label)) await vscode.window.tabGroups.close(tab);
    // Where the first try worked, it ticked off the first step, and the editor would go on to the second.
    await show({ category, step: walkthroughOf(id)?.steps[0]?.id });
  }

  ext.command('agentXray.openBook', async (id?: unknown) => {
    hints.dispose();
    if (typeof id === 'string') {
      if (!PARTS.some((part) => part.id === id)) throw new UserError('not-found', `The book has no chapter "${id}".`);
      return open(id);
    }
    const items = PARTS.map(({ id: part, label, steps }) => ({
      label: `$(${steps.every((step) => isDone(ext, step)) ? 'pass-filled' : 'circle-large-outline'}) ${label}`,
      description: walkthroughOf(part)?.description,
      run: () => open(part),
    }));
    await showMenu('How Agents Work', 'Choose a chapter. Only the last step of chapter 10 needs a key.', items);
  });
}

/** The command returns before the page is built, and all that an extension can see of the page is its tab. */
function walkthroughShown(): Promise<void> {
  return new Promise((resolve) => {
    const listener = vscode.window.tabGroups.onDidChangeTabs(finish);
    const timer = setTimeout(finish, 500);
    function finish(): void {
      listener.dispose();
      clearTimeout(timer);
      resolve();
    }
  });
}

const storageKey = (step: string) => `book.done.${step}`;

/** Ticks off the steps that wait for `agentXray.done.STEP`. The editor keeps its ticks; ours are for the contents. */
export async function markDone(ext: Extension, step: string): Promise<void> {
  await vscode.commands.executeCommand('setContext', `agentXray.done.${step}`, true);
  if (!isDone(ext, step)) await ext.context.globalState.update(storageKey(step), true);
}

function isDone(ext: Extension, step: string): boolean {
  return ext.context.globalState.get(storageKey(step)) === true;
}

/** Some steps are done elsewhere than by their button: in the chat, a terminal or the command line. */
export function watchProgress(ext: Extension): void {
  const noticed = new Set<string>();
  const notice = async (step: string, hasHappened: () => boolean | Promise<boolean>) => {
    if (noticed.has(step) || !(await hasHappened())) return;
    noticed.add(step);
    await markDone(ext, step);
  };

  const playsDemo = () => ext.sessions.list.some(({ source, scripted }) => source === 'replay' && scripted);
  ext.keep(ext.sessions.onChange(() => ext.background(notice('demo', playsDemo))));

  ext.onDaemonStart(() => {
    const { client } = ext;
    const isConnected = async () => (await client.query('connections.list', {})).length > 0;
    const hasCapturedCall = async (sessionId: string) =>
      ext.sessions.recordOf(sessionId)?.source === 'capture' &&
      (await client.query('book.spot', { sessionId, spot: 'tools' })) !== null;
    ext.background(notice('connect', isConnected));
    ext.keep(
      client.watch((change) => {
        if (change.topic === 'kernel') ext.background(notice('connect', isConnected));
        if (change.topic === 'session' && isDone(ext, 'project'))
          ext.background(notice('own-agent', () => hasCapturedCall(change.sessionId)));
      }),
    );
  });
}
