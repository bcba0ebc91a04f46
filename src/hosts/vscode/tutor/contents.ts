import { CHAPTERS } from '../../../core/views/tutor/chapters.ts';

/** The chapters that the tutor's explanations cite, and then the one that is about a tool of the editor's. */
export const BOOK_CHAPTERS = [...CHAPTERS, { id: 'debugger', number: 11, title: 'The debugger' }] as const;

export type BookChapter = (typeof BOOK_CHAPTERS)[number];
