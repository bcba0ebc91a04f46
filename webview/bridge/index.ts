export { act, client, runCommand } from './connection.ts';
export { setFocus, useFocus } from './focus.ts';
export { usePreferences } from './preferences.ts';
export { type QueryState, useQuery } from './use-query.ts';
export { useViewState } from './view-state.ts';
