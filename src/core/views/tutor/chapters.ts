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
  {
    id: 'cache',
    title: 'The cache that never warms',
    task: 'Pick the row that keeps this agent’s requests out of the cache.',
  },
  {
    id: 'forgotten',
    title: 'The forgotten request',
    task: 'Pick the event at which the agent lost the request for step-free access.',
  },
  {
    id: 'bill',
    title: 'The heavy bill',
    task: 'Pick the row, or the tool call, that took the most tokens over the whole run.',
  },
] as const;

export type ExerciseId = (typeof EXERCISES)[number]['id'];
