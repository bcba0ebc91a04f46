// For `--import`, after a build: code that runs from the source starts its daemon and query threads from the bundle.
// Hundreds of TypeScript files take a second longer to load, and nearly every test of a daemon starts such a thread.
import { registerHooks } from 'node:module';
import { isMainThread } from 'node:worker_threads';

const THREAD = /\/src\/(?:runtime|hosts\/vscode)\/daemon\/((?:query|daemon)-thread)\.ts$/;

if (!isMainThread) {
  registerHooks({
    resolve: (specifier, context, next) => next(specifier.replace(THREAD, '/dist/node/$1.mjs'), context),
  });
}
