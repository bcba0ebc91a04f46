/**
 * Fills a field. The CLI's `fill` empties whatever it is aimed at, types into whatever has the focus, and reports
 * success. So the target is given the focus first, and is filled only if it took it and can take text.
 */
import { resultOf } from './chrome.ts';
import { type Command, runOnTarget } from './command.ts';
import { quote, refuse } from './guards.ts';
import { checkField, markFocus } from './page-scripts.ts';

/** Fields that take no typed text, each with a value in the form that it does take. */
const PICKERS: Record<string, string> = {
  date: '2030-12-31',
  'datetime-local': '2030-12-31T23:59',
  month: '2030-12',
  week: '2030-W52',
  time: '23:59',
  color: '#ff8800',
  range: 'a number on its scale',
};

export function fill(target: string, text: string): Command {
  return {
    async run(context) {
      const { chrome, signal } = context;
      await markFocus(chrome.page);
      const facts = [
        ['get', 'box', target],
        ['is', 'enabled', target],
      ];
      const {
        subject,
        after: [box, enabled],
      } = await runOnTarget(context, target, ['focus', target], facts);
      // The CLI can tell this also in a frame from another site.
      if (enabled?.result.enabled === false) refuse(`${target} was not filled: it is disabled.`);
      const field = await checkField(chrome.page, { box: box?.result, text, pickers: Object.keys(PICKERS) });
      const filled = { text: `Filled ${subject}.` };
      switch (field?.state) {
        case undefined:
          return refuse(`${target} was not filled, because the page changed when it got the focus.`);
        case 'unfit':
          return refuse(
            `${target} was not filled: it is read-only, hidden or not a text field. Use click for a checkbox and select for a list.`,
          );
        case 'refused':
          return refuse(`${target} does not take ${quote(text)}. Give a value such as ${PICKERS[field.type]}.`);
        case 'set':
          return filled;
        case 'field':
        case 'editor': {
          const rows = [
            ['fill', target, text],
            ['get', 'value', target],
          ];
          const [answer, held] = await chrome.run(rows, signal);
          resultOf(answer);
          const isChanged = field.state === 'field' && held?.error === undefined && held?.result.value !== text;
          return isChanged ? { text: `${filled.text} The page then cut, changed or refused that text.` } : filled;
        }
      }
    },
  };
}
