/** The rows of a tool call, and of the subagent that one may start. */
import { toBytes } from '#bytes';
import { totalsOf } from '../../accounting/bill/cost.ts';
import { countTokens } from '../../accounting/tokens/count.ts';
import { pausedMs } from '../../answers/time/clock.ts';
import { toolStretches } from '../../answers/time/stretches.ts';
import { asObject, asObjects, asText } from '../../calls/json.ts';
import type { Json } from '../../log/events.ts';
import { authorizationOf } from '../../session/authorization.ts';
import { callsWithin, laneLabel } from '../../session/lanes.ts';
import { Memo } from '../../session/memo.ts';
import type { LaneRecord, ToolRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { oneLine } from '../../text/format.ts';
import { whoDid } from '../../text/who.ts';
import { editedArguments } from '../tool-effects.ts';
import { bodySection, factsOf, jsonSection, textSection } from './sections.ts';
import type { Content, Summary } from './views.ts';

const SKILL_FILE = /(?:^|[\\/])skills[\\/](?:.*[\\/])?([^\\/]+)[\\/]SKILL\.md$/;
const LONGEST_PATH_CHARS = 1024;

/** A skill is loaded by reading its file, so that is all there is to see. */
export function skillOf({ name, args }: ToolRecord): string | undefined {
  if (!/read|view/i.test(name)) return undefined;
  const paths = Object.values(asObject(args)).filter((value) => typeof value === 'string');
  return paths.flatMap((path) => (path.length <= LONGEST_PATH_CHARS && SKILL_FILE.exec(path)?.[1]) || [])[0];
}

/** The values of the arguments, which say more in a narrow row than their names do. */
export function argumentsGist(args: Json): string {
  // A plan is written whole each time, so its start never changes.
  const todos = asObjects(asObject(args).todos);
  if (todos.length > 0) {
    const done = todos.filter(({ status }) => status === 'completed').length;
    const now = asText(todos.find(({ status }) => status === 'in_progress')?.content);
    return oneLine(`${done} of ${todos.length} done${now && ` · ${now}`}`);
  }
  // A bare "true" says nothing, and would push a path out of sight.
  const flagsLast = (a: Json, b: Json) => Number(typeof a === 'boolean') - Number(typeof b === 'boolean');
  const leaves = (value: Json): string[] =>
    typeof value === 'object' && value !== null
      ? Object.values(value).toSorted(flagsLast).slice(0, 8).flatMap(leaves)
      : [oneLine(`${value}`)];
  return oneLine(leaves(args).join(' · '));
}

export type ToolOutcome = 'running' | 'ok' | 'error' | 'cancelled' | 'cut';

/** Absent where it has not run, or was not seen to. */
export function outcomeOf(index: SessionIndex, tool: ToolRecord): ToolOutcome | undefined {
  const { state } = authorizationOf(tool);
  // The model is told of a refusal as an error, but nothing ran.
  if (!tool.started && (state === 'denied' || state === 'rejected')) return undefined;
  if (tool.ended) return tool.ended.outcome;
  if (tool.carried) return tool.carried.isError ? 'error' : 'ok';
  if (!tool.started) return undefined;
  return index.turns.get(tool.turn ?? '')?.end ? 'cut' : 'running';
}

/** A log or trace does not say why a result is missing, so its tool is not said to have been cut. */
export function shownOutcomeOf(index: SessionIndex, tool: ToolRecord): ToolOutcome | 'no result' | undefined {
  const outcome = outcomeOf(index, tool);
  return outcome === 'cut' && !index.hasAgentState ? 'no result' : outcome;
}

export function toolDurationMs({ started, ended }: ToolRecord): number | undefined {
  return started && ended && ended.at - started.at;
}

/** As long as its bar in the waterfall, once it has ended. */
export function toolTimeOf(index: SessionIndex, tool: ToolRecord): { durationMs?: number; inferred?: boolean } {
  const [stretch] = toolStretches(index, tool);
  if (!stretch || stretch.running) return {};
  return { durationMs: stretch.to - stretch.from - pausedMs(index, stretch), inferred: stretch.inferred };
}

export function summarizeTool(index: SessionIndex, tool: ToolRecord): Summary {
  const sizeBytes = tool.ended?.result.sizeBytes ?? (tool.carried && toBytes(tool.carried.text).length);
  const skill = skillOf(tool);
  const mark = markOfTool(index, tool);
  return {
    label: skill ? 'skill' : oneLine(tool.name),
    text: skill ?? argumentsGist(tool.args),
    figure: sizeBytes === undefined ? undefined : { unit: 'bytes', amount: sizeBytes },
    mark,
    running: outcomeOf(index, tool) === 'running' && !mark,
  };
}

function markOfTool(index: SessionIndex, tool: ToolRecord): Summary['mark'] {
  const { state } = authorizationOf(tool);
  if (state === 'denied' || state === 'rejected') return { text: state, tone: 'error' };
  if (state === 'waiting') return { text: state, tone: 'warning' };
  const outcome = shownOutcomeOf(index, tool);
  if (outcome === 'error') return { text: 'failed', tone: 'error' };
  if (outcome === 'cancelled' || outcome === 'cut' || outcome === 'no result')
    return { text: outcome, tone: 'warning' };
  return state === 'edited' ? { text: state, tone: 'neutral' } : undefined;
}

export function toolContent(index: SessionIndex, tool: ToolRecord): Content {
  const { state, by } = authorizationOf(tool);
  const edited = editedArguments(tool);
  const result = index.resultOf(tool);
  const onWireOnly = state === 'unrecorded' && !tool.started && !tool.ended;
  const carrier = tool.carried
    ? `its result was sent in call ${tool.carried.call.number}`
    : 'no later request has its result';
  return {
    facts: factsOf({
      Tool: tool.name,
      'Asked in': tool.call && `call ${tool.call.number}`,
      Authorization: state === 'unrecorded' ? undefined : whoDid(state, by),
      Duration: { unit: 'ms', amount: tool.started && toolTimeOf(index, tool).durationMs },
      Id: tool.id,
      Source: onWireOnly && tool.turn === undefined ? `Rebuilt from the wire; ${carrier}` : undefined,
    }),
    sections: [
      ...jsonSection(edited ? 'Arguments as the model wrote them' : 'Arguments', tool.args),
      ...jsonSection('Arguments as edited', edited),
      ...bodySection('Result', result),
    ],
  };
}

const returnedTokens = new Memo<object, number>();

/** What a subagent paid for in its own window, against the estimated size of all that its parent got. */
function balanceOf(index: SessionIndex, lane: LaneRecord) {
  const totals = totalsOf(index, callsWithin(lane));
  const spent = totals.input + totals.output;
  const { tool } = lane;
  const result = tool?.ended ?? tool?.carried;
  const returned = tool && result && returnedTokens.get(result, () => countTokens(index.resultOf(tool) ?? ''));
  return { totals, spent, returned };
}

function taskOf({ tool }: LaneRecord): string {
  const texts = Object.values(asObject(tool?.args)).filter((value) => typeof value === 'string');
  return texts.toSorted((a, b) => b.length - a.length)[0] ?? '';
}

export function summarizeLane(index: SessionIndex, lane: LaneRecord, edge: 'start' | 'end'): Summary {
  const label = laneLabel(index, lane.id) ?? lane.name;
  const running = lane.tool !== undefined && outcomeOf(index, lane.tool) === 'running';
  const { spent, returned = 0 } = balanceOf(index, lane);
  if (edge === 'start')
    return { label, text: oneLine(taskOf(lane)), figure: { unit: 'spent', amount: spent }, running };
  return {
    label,
    icon: 'reply',
    text: `returned: ${oneLine((lane.tool && index.resultOf(lane.tool)) ?? '')}`,
    figure: { unit: 'flow', from: spent, to: returned, estimated: true },
    mark: lane.tool && markOfTool(index, lane.tool),
  };
}

export function laneContent(index: SessionIndex, lane: LaneRecord): Content {
  const { totals, spent, returned } = balanceOf(index, lane);
  return {
    facts: factsOf({
      'Tokens spent': { unit: 'tokens', amount: spent },
      'Returned (estimate)': { unit: 'tokens', amount: returned },
      Calls: `${totals.calls}`,
      [totals.partial ? 'Cost, at least' : 'Cost']: { unit: 'usd', amount: totals.usd },
      Duration: { unit: 'ms', amount: lane.tool?.started && toolTimeOf(index, lane.tool).durationMs },
    }),
    sections: [
      ...textSection('It was given', taskOf(lane), 'markdown'),
      ...textSection('It returned', lane.tool && index.resultOf(lane.tool), 'markdown'),
    ],
  };
}
