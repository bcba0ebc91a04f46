/** What `show` prints for a person. Recorded text is indented, so that none of it can pass for a heading of ours. */
import type { ShownCall } from '../../core/answers/inspect/show.ts';
import { formatCount, formatUsd, plural } from '../../core/text/format.ts';
import { describeMarks } from '../../core/text/marks.ts';
import { paragraphs, terminalLine, terminalText } from './terminal-text.ts';

export function showText(shown: ShownCall, calls: number): string[] {
  const rows = shown.rows.map(({ kind, label, tokens, cached, held, text }) => {
    const size = plural(tokens, 'token') + (cached > 0 ? `, ${formatCount(cached)} cached` : '');
    return section([kind, label !== kind && label, size, held && 'held by the provider'], text);
  });
  const edits = Object.entries(shown.edits ?? {}).map(([side, edit]) =>
    edit ? section([`the edit of the ${side}`, '- before, + after'], edit.diff) : [],
  );
  return paragraphs([summary(shown, calls).map(terminalLine), ...rows, ...answer(shown), ...edits]);
}

function summary(shown: ShownCall, calls: number): string[] {
  const { call, laneLabel, model, api, status, cacheBreak, error, unseenNote } = shown;
  const title = [`Call ${call} of ${calls}`, laneLabel, model, api, status !== null && `status ${status}`];
  return [
    title.filter(Boolean).join(' · '),
    ...describeMarks(shown.marks).map(({ text }) => text),
    bill(shown),
    unseenNote,
    cacheBreak?.lostTokens && `Cache miss. ${cacheBreak.reason}`,
    error ? `Error: ${error}` : undefined,
    ...shown.problems,
  ].filter((line) => typeof line === 'string');
}

function bill({ usage, estimate, cost, cacheUnstated, marks }: ShownCall): string {
  if (marks?.unsent || marks?.paused === 'request') return `The input is estimated at ${plural(estimate, 'token')}.`;
  if (!usage) return `No usage was reported. The input is estimated at ${plural(estimate, 'token')}.`;
  const cached = cacheUnstated ? 'no cached count reported' : `${formatCount(usage.cacheRead)} cached`;
  const price = cost === null ? 'cost unknown' : formatUsd(cost);
  const tokens = `${formatCount(usage.input)} tokens in (${cached}), ${formatCount(usage.output)} out`;
  return `${tokens}, ${price}. Each row's share is an estimate.`;
}

function answer({ reasoning, text, toolCalls, finish }: ShownCall): string[][] {
  const ending = finish !== null && finish !== 'stop' && finish !== 'tool-calls' && `ended: ${finish}`;
  const isSilent = text === '' && toolCalls.length === 0;
  return [
    reasoning === '' ? [] : section(['answer', 'reasoning'], reasoning),
    text !== '' || isSilent || ending ? section(['answer', isSilent && 'empty', ending], text) : [],
    ...toolCalls.map(({ name, arguments: args }) =>
      section(['answer', `calls ${name}`], typeof args === 'string' ? args : JSON.stringify(args, null, 2)),
    ),
  ];
}

function section(heading: (string | false | undefined)[], text: string): string[] {
  const body = terminalText(text).trimEnd();
  const title = `── ${terminalLine(heading.filter(Boolean).join(' · '))} ──`;
  return body === '' ? [title] : [title, body.replace(/^(?=.)/gm, '  ')];
}
