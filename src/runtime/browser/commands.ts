/** What each tool does. A call is checked as its command is made, before any browser is started for it. */
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { isOwnUrl } from '../../core/protocol/own-url.ts';
import { act } from './act.ts';
import { allowedRow } from './allowlist.ts';
import { type Command, type Context, runOne } from './command.ts';
import { selector, webUrl } from './guards.ts';
import { fitImage } from './page-scripts.ts';
import type { ArgsOf, PageCall } from './schemas.ts';

/** Within what every provider takes, also in a conversation with many images. */
const SCREENSHOT_LIMITS = { maxEdge: 2000, maxBytes: 750_000 };

export function commandFor(call: PageCall): Command {
  switch (call.tool) {
    case 'browser_open':
      return open(call.args);
    case 'browser_snapshot':
      return snapshot(call.args);
    case 'browser_act':
      return act(call.args);
    case 'browser_read':
      return read(call.args);
    case 'browser_screenshot':
      return screenshot(call.args);
    case 'browser_run':
      return run(call.args);
  }
}

export function open({ url }: ArgsOf<'browser_open'>): Command {
  const address = webUrl(url);
  const [page, fragment] = address.split('#');
  return {
    launches: true,
    async run(context) {
      // Chrome only scrolls to a fragment of the page that it shows, and the file may have been edited since.
      const mayScroll = fragment !== undefined && isOwnUrl(address);
      if (mayScroll && (await context.chrome.page.address()).url.split('#')[0] === page)
        await runOne(context, ['reload']);
      const { title, url: reached } = await runOne(context, ['open', address]);
      return { text: `Opened ${JSON.stringify(title ?? '')} at ${String(reached)}` };
    },
  };
}

function snapshot({ interactiveOnly, selector: part }: ArgsOf<'browser_snapshot'>): Command {
  const row = ['snapshot', ...(interactiveOnly ? ['-i'] : []), ...(part ? ['-s', selector(part, 'selector')] : [])];
  return {
    async run(context) {
      const { snapshot: tree, origin } = await runOne(context, row);
      const tagged = String(tree).replace(/(?<=\[|, )ref=(e\d+)(?=[\],])/g, '@$1');
      return { text: `${String(origin)}\n${tagged || 'The page has no such elements.'}` };
    },
  };
}

function read({ what, selector: part }: ArgsOf<'browser_read'>): Command {
  if (what === 'text') {
    const row = ['get', 'text', selector(part || 'body', 'selector')];
    return { run: async (context) => ({ text: String((await runOne(context, row)).text) || 'There is no text.' }) };
  }
  return {
    async run(context) {
      const { messages, errors } = await runOne(context, [what]);
      const entries = (messages ?? errors ?? []) as { type?: string; text: string }[];
      const lines = entries.map(({ type, text }) => (type ? `[${type}] ${text}` : text));
      const none = what === 'console' ? 'The console is empty.' : 'The page has had no uncaught errors.';
      return { text: lines.join('\n') || none, keep: 'end' };
    },
  };
}

function screenshot({ fullPage, target }: ArgsOf<'browser_screenshot'>): Command {
  const part = target ? [selector(target)] : fullPage ? ['--full'] : [];
  const subject = target ?? (fullPage ? 'the whole page' : 'the viewport');
  return {
    async run(context: Context) {
      const path = join(context.chrome.cli.place.folder, 'screenshot.jpg');
      await runOne(context, ['screenshot', ...part, path]);
      const original = await readFile(path).finally(() => rm(path, { force: true }));
      const { jpeg, width, height, shown } = await fitImage(context.chrome.page, original, SCREENSHOT_LIMITS);
      const cut = shown < 1 ? ` It is cut to the top ${Math.ceil(shown * 100)}%; scroll down for the rest.` : '';
      return { text: `A picture of ${subject}, ${width} by ${height} pixels.${cut}`, image: jpeg };
    },
  };
}

function run({ command }: ArgsOf<'browser_run'>): Command {
  const row = allowedRow(command);
  return {
    handlesDialog: row[0] === 'dialog',
    async run(context) {
      const { origin: _, ...result } = await runOne(context, row);
      return { text: JSON.stringify(result, null, 1) };
    },
  };
}
