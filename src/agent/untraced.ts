import { AsyncLocalStorageProviderSingleton } from '@langchain/core/singletons';

/**
 * LangChain sends every run to LangSmith when a variable in the environment says so, and the
 * environment is shared with other extensions. Inside an empty run context it traces nothing.
 */
export function untraced<Result>(run: () => Result): Result {
  return AsyncLocalStorageProviderSingleton.runWithConfig({}, run);
}
