// For `--import`, after a build: a daemon that runs from the source starts its query thread from the bundle. Hundreds of
// TypeScript files take a second longer to load, and nearly every test of a daemon starts one such thread or more.
import { registerHooks } from 'node:module';
import { isMainThread } from 'node:worker_threads';

if (!isMainThread) {
  registerHooks({
    resolve: (specifier, context, next) =>
      next(specifier.replace(/\/src\/runtime\/daemon\/query-thread\.ts$/, '/dist/node/query-thread.mjs'), context),
  });
}
