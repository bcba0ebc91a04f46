/**
 * Takes a viewer to the session's browser, in whichever daemon runs it. Unlike other actions these are never stored:
 * they carry frames and keystrokes. One that is lost on the way is not sent again.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../core/log/user-error.ts';
import type { ActionParams, ActionResult, browserActions } from '../../core/protocol/actions.ts';
import type { BrowserView } from '../../core/protocol/browser.ts';
import { abilitiesOf } from '../../core/session/abilities.ts';
import { type SessionBrowser, WATCH_MS } from '../browser/session-browser.ts';
import { checkBrowser } from '../browser/status.ts';
import type { Kernel } from '../kernel/kernel.ts';
import { requireSession } from '../store/store.ts';
import type { ActionRequest } from './once.ts';
import { type RouterParts, route } from './router.ts';

type Name = keyof typeof browserActions;
type Handlers = {
  [N in Name]: (browser: SessionBrowser | undefined, params: ActionParams<N>) => Promise<ActionResult<N>>;
};

const NO_BROWSER: BrowserView = { version: 'none', phase: 'none' };

function required(browser: SessionBrowser | undefined): SessionBrowser {
  if (!browser) throw new UserError('invalid', 'This session has no browser open.');
  return browser;
}

function handlers(kernel: Kernel): Handlers {
  return {
    'browser.status': (browser) => checkBrowser(kernel.browser(), browser?.shellCommand),
    'browser.close': async (browser) => ({ wasOpen: (await browser?.close()) ?? false }),
    'browser.watch': async (browser, seen) =>
      browser?.watch(seen) ?? sleep(seen.version === NO_BROWSER.version ? WATCH_MS / 3 : 0, NO_BROWSER),
    async 'browser.input'(browser, { inputs }) {
      await required(browser).input(inputs);
      return {};
    },
    async 'browser.control'(browser, { control }) {
      await required(browser).control(control);
      return {};
    },
  };
}

export async function actOnBrowser(
  parts: RouterParts & { kernel: Kernel },
  request: ActionRequest,
  params: unknown,
  forwarded: boolean,
): Promise<unknown> {
  const { store, peers } = parts;
  const { sessionId, control } = params as Partial<ActionParams<'browser.control'>>;
  // These actions answer a fault of the browser with `invalid`, and keep `unavailable` for a daemon that has gone.
  const run = (browser?: SessionBrowser) =>
    handlers(parts.kernel)
      [request.name as Name](browser, params as never)
      .catch((error: unknown) => {
        throw error instanceof UserError && error.code === 'unavailable'
          ? new UserError('invalid', error.message)
          : error;
      });

  if (sessionId === undefined) return run();
  const session = requireSession(store, sessionId);
  if (!abilitiesOf(session).configure) return run();
  if (control?.type === 'open')
    return route(parts, { sessionId, request, forwarded, run: (owned) => run(owned.browser) });

  const holder = store.leases.holder(sessionId);
  const peer = holder && holder.id !== parts.owner.id && !forwarded ? peers.find(holder.id) : undefined;
  return peer ? peers.forward(peer, request) : run(parts.owned.get(sessionId)?.browser);
}
