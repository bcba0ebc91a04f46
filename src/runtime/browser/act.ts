/** `browser_act`. The CLI reports success for some things that did nothing, so those are checked here. */
import { setTimeout as sleep } from 'node:timers/promises';
import { resultOf } from './chrome.ts';
import type { Row } from './cli.ts';
import { type Command, type Context, runOne, runOnTarget } from './command.ts';
import { fill } from './fill.ts';
import { keyChord, quote, refuse, selector } from './guards.ts';
import type { ArgsOf } from './schemas.ts';

type Args = ArgsOf<'browser_act'>;

const DIRECTIONS = ['up', 'down', 'left', 'right'];
const SCROLL_PIXELS = 600;
const WAIT_MS = 10_000;
/** The CLI cannot be stopped in a wait, so a long one is made of short ones. */
const WAIT_SLICE_MS = 400;

export function act(args: Args): Command {
  const { action, target, value } = args;
  const needsValue = () => value ?? refuse(`${action} needs a value.`);
  switch (action) {
    case 'click':
      return onTarget('click', selector(target), 'Clicked');
    case 'hover':
      return onTarget('hover', selector(target), 'Hovering over');
    case 'select':
      return select(selector(target), needsValue());
    case 'fill':
      return fill(selector(target), needsValue());
    case 'press':
      return press(keyChord(needsValue()), target ? selector(target) : undefined);
    case 'scroll':
      return scroll(args);
    case 'wait':
      return wait(args);
    case 'accept_dialog':
      return answerDialog(['accept', ...(value === undefined ? [] : [value])], 'Accepted the dialog.');
    case 'dismiss_dialog':
      return answerDialog(['dismiss'], 'Dismissed the dialog.');
  }
}

function onTarget(verb: string, target: string, done: string): Command {
  return {
    run: async (context) => ({ text: `${done} ${(await runOnTarget(context, target, [verb, target])).subject}.` }),
  };
}

function select(target: string, option: string): Command {
  return {
    async run(context) {
      // The options are read first, since a choice may load another page.
      const choosing = ['select', target, option];
      const { subject, result, after } = await runOnTarget(context, target, ['get', 'html', target], [choosing]);
      const inner = String(result.html);
      if (!/<option/i.test(inner) || /<select/i.test(inner))
        refuse(`${target} is not a <select> with options. For any other list, click it and then click the option.`);
      resultOf(after[0]);
      return { text: `Selected ${quote(option)} in ${subject}.` };
    },
  };
}

function press(key: string, target: string | undefined): Command {
  return {
    async run(context) {
      if (target) await runOne(context, ['focus', target]);
      await runOne(context, ['press', key]);
      return { text: `Pressed ${key}.` };
    },
  };
}

function scroll({ target, value, amount = SCROLL_PIXELS }: Args): Command {
  if (value === undefined && target) return onTarget('scrollintoview', selector(target), 'Scrolled to');
  const direction = value ?? 'down';
  if (!DIRECTIONS.includes(direction)) refuse('scroll takes up, down, left or right as its value.');
  const row = ['scroll', direction, String(amount), ...(target ? ['--selector', selector(target)] : [])];
  return { run: (context) => runOne(context, row).then(() => ({ text: `Scrolled ${direction} ${amount} pixels.` })) };
}

function wait({ target, value, amount }: Args): Command {
  if (value) {
    const hasText = `Boolean(document.body?.innerText.includes(${JSON.stringify(value)}))`;
    return waitUntil(['wait', '--fn', hasText], `The text ${quote(value)}`, amount);
  }
  if (target) return waitUntil(['wait', selector(target), '--state', 'visible'], selector(target), amount);
  const ms = amount ?? refuse('wait needs a target, a value or an amount.');
  return { run: ({ signal }) => sleep(ms, { text: `Waited ${ms} ms.` }, { signal }) };
}

function waitUntil(row: Row, subject: string, limitMs = WAIT_MS): Command {
  return {
    async run({ chrome, signal }: Context) {
      const deadline = performance.now() + limitMs;
      do {
        const [answer] = await chrome.run([[...row, '--timeout', String(WAIT_SLICE_MS)]], signal);
        if (/timed out/i.test(answer?.error ?? '')) continue;
        resultOf(answer);
        return { text: `${subject} is on the page.` };
      } while (performance.now() < deadline && !chrome.page.dialog);
      return refuse(`${subject} did not appear within ${limitMs} ms.`);
    },
  };
}

function answerDialog(words: string[], text: string): Command {
  return {
    handlesDialog: true,
    async run(context) {
      if (!context.chrome.page.dialog) refuse('No dialog is waiting. An alert closes by itself.');
      await runOne(context, ['dialog', ...words]);
      return { text };
    },
  };
}
