import PQueue from 'p-queue';
import * as vscode from 'vscode';
import { UserError } from '../../../core/log/user-error.ts';
import { EXERCISES, type ExerciseId } from '../../../core/views/tutor/chapters.ts';
import type { Extension } from '../extension.ts';
import { withProgress } from '../quick-input.ts';
import { markDone } from './book.ts';
import type { Hints } from './hints.ts';

const CHECK = 'agentXray.book.check';

/** An exercise is an imported recording. While its session is shown, the status bar offers to check the selection. */
export function registerExercises(ext: Extension, hints: Hints): void {
  const storage = ext.context.globalState;
  const sessionOf = (id: ExerciseId) => storage.get<string>(`book.session.${id}`);
  const shown = () => EXERCISES.find(({ id }) => sessionOf(id) === ext.focus.current.sessionId);
  const button = vscode.window.createStatusBarItem('agentXray.exercise', vscode.StatusBarAlignment.Left);
  Object.assign(button, {
    name: 'Agent X-ray Exercise',
    text: '$(mortar-board) Check my pick',
    command: CHECK,
    backgroundColor: new vscode.ThemeColor('statusBarItem.warningBackground'),
  });

  let hinted: ExerciseId | undefined;

  function refresh(): void {
    const exercise = shown();
    if (exercise?.id !== hinted) hints.dispose();
    hinted = exercise?.id;
    button.tooltip = exercise?.task;
    if (exercise) button.show();
    else button.hide();
    ext.background(vscode.commands.executeCommand('setContext', 'agentXray.inExercise', exercise !== undefined));
  }

  async function load(id: ExerciseId): Promise<string> {
    const known = (await ext.client.query('sessions.list', {})).find((session) => session.id === sessionOf(id));
    if (known) return known.id;
    const path = ext.context.asAbsolutePath(`fixtures/demo/exercises/${id}.xray`);
    const { sessionId } = await withProgress('Opening the exercise', () => ext.client.act('session.import', { path }));
    await storage.update(`book.session.${id}`, sessionId);
    return sessionId;
  }

  const loads = new PQueue({ concurrency: 1 });
  ext.command('agentXray.book.exercise', async (id: unknown) => {
    const exercise = EXERCISES.find((each) => each.id === id);
    if (!exercise) throw new UserError('not-found', 'The book has no such exercise.');
    const sessionId = await loads.add(() => load(exercise.id));
    // Overview names the fault, and so does Context at a later call.
    const [first] = (await ext.client.query('context.chart', { sessionId, offset: 0, limit: 1 })).bars;
    await vscode.commands.executeCommand('agentXray.openPanel', { sessionId, tab: 'context', seq: first?.seq });
    hints.show(`${exercise.task} Then check it, here or in the status bar.`, 'Check My Pick', CHECK);
  });

  ext.command(CHECK, async () => {
    const exercise = shown();
    if (!exercise) throw new UserError('not-found', 'No exercise is shown. Open one from the book.');
    const params = { sessionId: ext.requireSession(), exercise: exercise.id, selection: ext.focus.current.selection };
    const { isRight, message } = await ext.client.query('book.check', params);
    if (!isRight) return hints.show(`Not yet. ${message}`, 'Check Again', CHECK);
    await markDone(ext, `exercise-${exercise.id}`);
    hints.show(`Right. ${message}`, 'Back to the Exercises', 'agentXray.openBook', 'exercises');
  });

  ext.keep(button, ext.focus.onChange(refresh));
  refresh();
}
