export {
  act,
  canRun,
  client,
  runCommand,
  setFocus,
  useChoice,
  useFocus,
  useJump,
  usePreferences,
  useViewState,
} from './connect.ts';
export { type QueryState, useQuery } from './use-query.ts';
