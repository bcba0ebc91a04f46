/**
 * All that teaches: the book, whose pages are walkthroughs in the manifest, its exercises, and questions about a session.
 * This is where the editor asks for the tutor's model calls, and so where its settings switch them off.
 */
import * as vscode from 'vscode';
import { showChat } from '../chat-view.ts';
import type { Extension } from '../extension.ts';
import { fieldsOf, textOrNothing } from '../fields.ts';
import { readFocus } from '../focus.ts';
import { readPreferences } from '../preferences.ts';
import { registerBook, watchProgress } from './book.ts';
import { registerDebugLesson } from './debug-lesson.ts';
import { registerExercises } from './exercises.ts';
import { Hints } from './hints.ts';
import { registerShowSpot } from './show-spot.ts';
import { registerProject } from './starter-project.ts';

export function registerTutor(ext: Extension): void {
  const hints = new Hints();
  ext.keep(hints);
  registerBook(ext, hints);
  registerShowSpot(ext, hints);
  registerExercises(ext, hints);
  registerProject(ext);
  registerDebugLesson(ext, hints);
  watchProgress(ext);
  nameSessions(ext);

  // Returns whether a question was put.
  ext.command('agentXray.explain', async (options?: unknown) => {
    const sessionId = ext.requireSession();
    const fields = fieldsOf(options);
    const question = textOrNothing(fields.question);
    ext.focus.set({ explaining: true });
    if (fields.reveal !== false) await showChat();
    if (question === undefined) return false;
    const selection = readFocus(fields).selection ?? undefined;
    const useModel = readPreferences().tutorUsesModel;
    await ext.client.act('tutor.ask', { sessionId, question, selection, useModel });
    return true;
  });
}

/** Asks for a title when a session's first exchange, sent from an editor, ends while this window is open. */
function nameSessions(ext: Extension): void {
  const openedAt = Date.now();
  const considered = new Set<string>();

  async function consider(sessionId: string): Promise<void> {
    const opening = await ext.client.query('explain.opening', { sessionId });
    if (opening?.by !== 'editor' || opening.endedAt < openedAt) return;
    await ext.client.act('session.suggestTitle', { sessionId });
  }

  ext.keep(
    ext.sessions.onChange(() => {
      for (const { id } of ext.sessions.list) {
        const status = ext.sessions.statusOf(id);
        if (!status?.can.configure || considered.has(id) || status.turn?.outcome !== 'done') continue;
        considered.add(id);
        if (vscode.workspace.getConfiguration('agentXray').get('tutor.titles') === true) ext.background(consider(id));
      }
    }),
  );
}
