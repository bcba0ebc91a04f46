import { kernelActions } from '../../../src/core/protocol/actions.ts';
import { createKernel } from '../../../src/runtime/kernel/kernel.ts';
import { openStore } from '../../../src/runtime/store/open-store.ts';
import { scrubbedEnv, tempDir } from '../../support/home.ts';

const opened = [];

export function closeKernels() {
  for (const store of opened.splice(0)) store.dispose();
}

/** A kernel on a real store, with `act` doing what the daemon does around a handler. */
export function newKernel({ env = {}, home = tempDir('home'), ...options } = {}) {
  const store = openStore(home);
  const kernel = createKernel({ store, env: scrubbedEnv(home, env), fetch, ...options });
  const caller = { by: 'test', commit: (effect) => store.transaction(effect) };
  const act = async (name, params) => kernel.actions[name](kernelActions[name].params.parse(params), caller);
  opened.push(store);
  return { home, kernel, act };
}
