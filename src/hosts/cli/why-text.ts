/** What `why` prints for a person: the verdict, then what happened to the phrase, in order. */
import type { Step, WhyView } from '../../core/answers/why/views.ts';
import { formatCount, plural } from '../../core/text/format.ts';
import { followUpCommand, type Source } from './command-lines.ts';
import { paragraphs, terminalLine } from './terminal-text.ts';

export function whyText(view: WhyView, source: Source): string[] {
  const { steps, moreSteps, carried, calls, lostAt } = view;
  if (view.noContent) return paragraphs([[`Not known. ${view.text}`]]);
  return paragraphs([
    [terminalLine(`${headline(view)} ${view.text}`), `${formatCount(carried)} of ${plural(calls, 'call')} carried it.`],
    [...steps.flatMap(stepLines), ...(moreSteps > 0 ? [`and ${plural(moreSteps, 'more step')}`] : [])],
    lostAt === null ? [] : [`To read that request: ${followUpCommand(source, { command: 'show', call: lostAt })}`],
  ]);
}

function headline({ verdict, lostAt, cause }: WhyView): string {
  if (verdict === 'present') return 'Present.';
  if (verdict === 'never') return cause === 'unseen' ? 'Not in what can be seen.' : 'Never in the context.';
  return `Lost${lostAt === null ? '' : ` at call ${lostAt}`}${cause ? ` (${cause})` : ''}.`;
}

function stepLines({ call, laneName, text, excerpt }: Step): string[] {
  const place = call === undefined ? laneName : `Call ${call}, ${laneName}`;
  const quote = excerpt ? [`   ${terminalLine(`${excerpt.before}«${excerpt.match}»${excerpt.after}`)}`] : [];
  return [terminalLine(`${place}: ${text}`), ...quote];
}
