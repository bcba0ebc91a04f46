/** The book's pages are walkthroughs in the manifest. These are the commands behind their buttons. */
import type { Extension } from '../extension.ts';
import { registerContents } from './contents.ts';
import { registerExercises } from './exercises.ts';
import { watchProgress } from './progress.ts';
import { registerProject } from './project.ts';
import { registerShowSpot } from './show-spot.ts';

export function registerBook(ext: Extension): void {
  registerContents(ext);
  registerShowSpot(ext);
  registerExercises(ext);
  registerProject(ext);
  watchProgress(ext);
}
