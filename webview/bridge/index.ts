export { act, canRun, client, runCommand, setFocus, useFocus, usePreferences, useViewState } from './connect.ts';
export { type QueryState, useQuery } from './use-query.ts';
