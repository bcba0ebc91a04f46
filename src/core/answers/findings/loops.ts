/**
 * A loop is one tool call that is made again and again within a turn, with the same result, though nothing was done
 * in between that could have changed it. Tests that are run after each edit are no loop, and neither is waiting.
 */
import { sortedJson } from '../../calls/json.ts';
import { isRecord } from '../../log/json-scan.ts';
import type { CallRecord, ToolRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { turnOf } from '../../session/wire-turns.ts';

/** Looking twice is ordinary. */
const LOOP_CALLS = 3;
/** A schema does not say what a tool does, so one that is not named like these may have changed anything. */
const ONLY_LOOKS = /\b(read|get|list|ls|search|grep|glob|find|look|lookup|fetch|view|think)\b/;
const CHANGES = /\b(replace|write|edit|set|create|update|delete)\b/;
const WAITS = /\b(sleep|wait|poll|pause)\b/;
const SLEEPS = /\b(start-)?sleep[ (]+(-s\w* )?\d/i;

type Asked = ToolRecord & { call: CallRecord };

/** Each loop's tool calls, in order. */
export function loopsOf(index: SessionIndex): Asked[][] {
  const wasRefused = ({ rule, gate }: ToolRecord) => rule === 'deny' || gate?.decided?.decision.type === 'reject';
  // What a person wrote into an answer is not the model's asking.
  const wasWritten = ({ call, name, args }: ToolRecord) =>
    call?.exchange.answerEdit?.original.toolCalls.every(
      (own) => own.name !== name || sortedJson(own.arguments) !== sortedJson(args),
    );
  const ran = index.tools.filter(
    (tool): tool is Asked =>
      Boolean(tool.call && (tool.ended ?? tool.carried)) && !wasRefused(tool) && !wasWritten(tool),
  );
  const turns = Map.groupBy(ran, ({ branch, lane, call }) => `${branch}\n${lane}\n${turnOf(index, call)}`);
  return [...turns.values()].flatMap((tools) => (tools.length < LOOP_CALLS ? [] : loopsAmong(tools)));
}

function loopsAmong(tools: Asked[]): Asked[][] {
  const resultOf = ({ ended, carried }: Asked) => ended?.result.hash ?? carried?.text;
  const loops: Asked[][] = [];
  /** The latest run of each call, and how much had been done by then. */
  const runs = new Map<string, { tools: Asked[]; progress: number }>();
  let progress = 0;
  for (const tool of tools) {
    const key = `${tool.name}\n${sortedJson(tool.args)}`;
    const run = runs.get(key);
    const last = run?.tools.at(-1);
    const isSame = last !== undefined && resultOf(last) === resultOf(tool);
    if (waits(tool) || (!isSame && !onlyLooks(tool))) progress += 1;
    if (run && isSame && run.progress === progress) {
      run.tools.push(tool);
      continue;
    }
    // The same call has a new answer with nothing done for it, so it was a poll, or a retry that worked.
    const wasPoll = last !== undefined && !isSame && run?.progress === progress - Number(!onlyLooks(tool));
    if (run && !wasPoll) loops.push(run.tools);
    runs.set(key, { tools: [tool], progress });
  }
  const all = [...loops, ...[...runs.values()].map((run) => run.tools)];
  return all.filter((loop) => new Set(loop.map(({ call }) => call)).size >= LOOP_CALLS);
}

function wordsOf(name: string): string {
  return name
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .replaceAll('_', ' ')
    .toLowerCase();
}

function onlyLooks({ name }: ToolRecord): boolean {
  return ONLY_LOOKS.test(wordsOf(name)) && !CHANGES.test(wordsOf(name));
}

/** By its name, by an argument such as `wait_seconds: 30` or `action: "wait"`, or by a command that sleeps. `wait_until: "load"` says only when a call is done. */
function waits({ name, args }: ToolRecord): boolean {
  const asksToWait = ([key, value]: [string, unknown]) =>
    ((value === true || Number.parseFloat(String(value)) > 0) && WAITS.test(wordsOf(key))) ||
    value === 'wait' ||
    SLEEPS.test(
      [value]
        .flat()
        .filter((each) => typeof each === 'string')
        .join(' '),
    );
  return WAITS.test(wordsOf(name)) || Object.entries(isRecord(args) ? args : { args }).some(asksToWait);
}
