/** Where today's code answers otherwise than a release did, on purpose. Any other difference fails. */
import assert from 'node:assert/strict';
import { differences } from './compare.ts';

/** Each pattern matches a difference as `differences` words it. None may excuse a field that is gone. */
const CORRECTIONS: { difference: RegExp; why: string }[] = [
  {
    difference: /^kernel: defaults\.get \S+ \.config\.imageModel was "gpt-image-2\.6-flare"/,
    why: 'The built-in image model is now gpt-image-2.5-flare. A stored session keeps its own.',
  },
  {
    difference:
      /^workspace: (timeline\.rows \S+ \.rows\[\d+\]\.text was "\{\\"question|explain\.digest \S+ \.text was)/,
    why: "A graph's interrupt is put in words, where it was shown as JSON.",
  },
  {
    difference: /^(server:|inspect --json of rebuilt calls) .*\.reason was "The messages cannot explain this miss/,
    why: 'The sentence now names what the call was read from.',
  },
  {
    difference: /^server: compare\.parting \S+ \.text\.before was "── settings/,
    why: 'The mark of an unseen system prompt is now `unlogged-head` for every source, where it was `graph-code`.',
  },
  {
    difference:
      /^(paused: (context\.call|ledger\.rowTallies) \S+ \S*\.(estimate|tokens|usd) was |paused: explain\.(digest|event) .* was "(\{|The provider counted)|inspect --json of a capture \.output\.calls\[3\]\.estimate was 8 )/,
    why: "Claude's and Gemini's input is estimated more closely, which moves a few tokens between the rows of a call.",
  },
  {
    difference: /^(chat|capture): lifetime\.(totals|rows|treemap) /,
    why: 'The versions of a stretch of the system prompt are one row, and the later ones count as re-sent.',
  },
  {
    difference:
      /^(capture:|inspect --json of a capture) .*\.((reason|label) was "The system prompt \(instructions\) changed|advice was "Keep the start)/,
    why: 'A change is quoted in whole words without escapes, and a clock has advice of its own.',
  },
  {
    difference: /^((capture|import): .* was "[Cc]onversation \d+"|capture: explain\.digest \S+ \.text was)/,
    why: 'Lanes are named from what the wire shows.',
  },
  {
    difference: /^capture: search\.phrase \S+ \.(inContext was true|steps had 3)/,
    why: "The verdict is about the agent's own latest conversation.",
  },
  {
    difference: /^chat: timeline\.detail \S+ \.facts\[\d+\]\[1\] was "allowed by policy"/,
    why: 'Who decided is said as a person would say it.',
  },
  {
    difference: /^(chat|server): memory\.view \S+ \.files\[\d+\]\.selection\.seq was /,
    why: "A file leads to the tool call or compaction that wrote it, and a subagent's no longer to its hand-back.",
  },
];

export function unexplained(released: unknown, today: unknown, path: string): string[] {
  const isCorrected = (each: string) =>
    !each.endsWith(' is gone') && CORRECTIONS.some(({ difference }) => difference.test(each));
  return differences(released, today, path).filter((each) => !isCorrected(each));
}

export function assertNone(breaks: string[]): void {
  const advice = 'Mend these, or name a changed value in corrections.ts if the change is meant:';
  assert.ok(breaks.length === 0, [advice, ...breaks.slice(0, 40), `(${breaks.length} in all)`].join('\n'));
}
