export const CHAPTERS = [
  { id: 'harnesses', number: 1, title: 'Harnesses' },
  { id: 'files', number: 2, title: 'Files' },
  { id: 'tools', number: 3, title: 'Tools' },
  { id: 'plan', number: 4, title: 'The plan' },
  { id: 'subagents', number: 5, title: 'Subagents' },
  { id: 'skills', number: 6, title: 'Skills' },
  { id: 'memory', number: 7, title: 'Memory' },
  { id: 'middleware', number: 8, title: 'Middleware' },
  { id: 'gates', number: 9, title: 'Gates' },
  { id: 'own-agent', number: 10, title: 'Your own agent' },
] as const;

export type Chapter = (typeof CHAPTERS)[number];
export type ChapterId = Chapter['id'];

export const EXERCISES = [
  { id: 'cache', title: 'The cache that never warms' },
  { id: 'forgotten', title: 'The forgotten request' },
  { id: 'bill', title: 'The heavy bill' },
] as const;

export type ExerciseId = (typeof EXERCISES)[number]['id'];
