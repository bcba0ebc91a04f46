/** Explains a tool call, a subagent and a gate. */
import { totalsOf } from '../../accounting/bill/cost.ts';
import { countTokens } from '../../accounting/tokens/count.ts';
import { asObject, asObjects, asText } from '../../calls/json.ts';
import type { Gate } from '../../log/events.ts';
import { authorizationOf, gateAuthorization } from '../../session/authorization.ts';
import { callsWithin, laneLabel } from '../../session/lanes.ts';
import type { GateRecord, LaneRecord, ToolRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { formatCount, formatDuration, formatUsd, oneLine, plural } from '../../text/format.ts';
import { whoDid } from '../../text/who.ts';
import { argumentsGist, outcomeOf, skillOf } from '../events/tool-rows.ts';
import type { ChapterId } from './chapters.ts';
import type { Explanation } from './views.ts';
import { billOf, callLink, explanation, link, quote, sentences, toolLink } from './wording.ts';

const FILE_TOOLS = new Set(['ls', 'read_file', 'write_file', 'edit_file', 'delete', 'glob', 'grep']);

export function explainTool(index: SessionIndex, tool: ToolRecord): Explanation {
  const gist = argumentsGist(tool.args);
  const [chapter, lesson] = lessonOf(index, tool);
  return explanation(
    chapter,
    [
      sentences(
        `The model asked for ${oneLine(tool.name)}${tool.call ? ` in call ${tool.call.number}` : ''}${gist ? `, with ${quote(gist)}` : ''}.`,
        'It only wrote the name and the arguments; whether the tool runs is up to the harness.',
        rulingOf(tool),
      ),
      resultOf(index, tool),
      lesson,
    ],
    [
      tool.call && callLink(tool.call, 'which asked'),
      tool.gate && link('Its gate', { seq: tool.gate.seq }),
      tool.carried && callLink(tool.carried.call, 'which carried the result'),
    ],
  );
}

function rulingOf(tool: ToolRecord): string | undefined {
  const { state, by } = authorizationOf(tool);
  if (state === 'unrecorded') return undefined;
  if (state === 'waiting') return 'It waits at a gate.';
  if (state === 'lapsed') return 'It waited at a gate, and its turn ended before anyone decided.';
  return `It was ${whoDid(state, by)}.`;
}

function resultOf(index: SessionIndex, tool: ToolRecord): string {
  const outcome = outcomeOf(index, tool);
  const result = index.resultOf(tool);
  if (outcome === 'cancelled' || outcome === 'cut') return 'Its turn ended before it had finished.';
  if (result === undefined) return 'The log has no result for it.';
  if (outcome === 'error') return `It failed, and the model was told ${quote(result)}.`;
  if (outcome === undefined) return `It never ran, and the model was told ${quote(result)}.`;
  return `Its result is about ${plural(countTokens(result), 'token')} long. That joins the conversation, and is input to every later call that still carries it.`;
}

/** A name proves what a tool does only in our own harness, which is the one that logs its settings. */
function lessonOf(index: SessionIndex, tool: ToolRecord): [ChapterId, string?] {
  const skill = skillOf(tool);
  if (skill) {
    return ['skills', `This is how the skill ${quote(skill)} is loaded: its instructions are a file, read on demand.`];
  }
  if (tool.subLane) {
    return ['subagents', `It started the subagent ${oneLine(tool.subLane.name)}, whose last message is the result.`];
  }
  const args = asObject(tool.args);
  if (tool.name === 'write_todos') {
    const items = plural(asObjects(args.todos).length, 'item');
    return ['plan', `A write replaces the whole plan, here with ${items}. Whatever it leaves out is gone.`];
  }
  if (!index.config || !FILE_TOOLS.has(tool.name)) return [tool.gate ? 'gates' : 'tools'];
  const path = asText(args.file_path ?? args.path);
  if (path.startsWith('/memories')) {
    return ['memory', 'Paths under /memories/ lead to the long-term store, which outlives the session.'];
  }
  return [
    'files',
    "The agent's files are not on your disk. They are saved with the session, so a rewind restores them.",
  ];
}

export function explainLane(index: SessionIndex, lane: LaneRecord): Explanation {
  const result = lane.tool && index.resultOf(lane.tool);
  const [first] = lane.calls;
  return explanation(
    'subagents',
    [
      `${oneLine(laneLabel(index, lane.id) ?? lane.name)} is a subagent: a loop of model calls with a context window of its own, apart from its parent's.`,
      sentences(
        `It made ${billOf(totalsOf(index, callsWithin(lane)))}.`,
        result === undefined
          ? 'The log has no result from it.'
          : `Its parent got back about ${plural(countTokens(result), 'token')}. The rest of what it read is not in the parent's window, so the parent's later calls do not pay for it.`,
      ),
    ],
    [lane.tool && toolLink(index, lane.tool, 'The call that started it'), first && callLink(first, 'its first')],
  );
}

function causeOf(gate: Gate): string {
  switch (gate.type) {
    case 'approval':
      return `The agent paused before ${oneLine(gate.tool)}, because that tool needs a person's approval.`;
    case 'rerun':
      return `The agent paused before ${oneLine(gate.tool)}. That had started when the run was cut, so running it again may do its work twice.`;
    case 'question':
      return `The agent paused to ask ${quote(gate.question)}.`;
    case 'interrupt':
      return gate.before
        ? `The server's graph stopped at a breakpoint before ${oneLine(gate.before.join(', '))}.`
        : `The server's graph interrupted itself with ${quote(JSON.stringify(gate.value))}.`;
    case 'limit':
      return gate.limit === 'spend'
        ? `The turn paused after spending ${formatUsd(gate.reached)}, with ${formatUsd(gate.allowed)} allowed.`
        : `The turn paused after ${plural(gate.reached, 'model call')}, with ${formatCount(gate.allowed)} allowed.`;
  }
}

const EFFECTS = {
  approved: 'That lets the agent go on.',
  edited: 'The tool gets the edited arguments in place of those that the model wrote.',
  rejected: 'What waited does not run.',
  answered: 'The agent goes on with that answer.',
};

function decisionOf(record: GateRecord): string {
  const { state, by, note, waitedMs } = gateAuthorization(record);
  if (state === 'lapsed') return 'Its turn ended before anyone decided.';
  if (!Object.hasOwn(EFFECTS, state)) return 'Nobody has decided yet.';
  const decided = `It was ${whoDid(state, by)} after ${formatDuration(waitedMs)}${note ? `: ${quote(note)}` : ''}.`;
  return sentences(decided, EFFECTS[state as keyof typeof EFFECTS]);
}

/** `fromSeq` is the event being explained, which needs no link to itself. */
export function explainGate(index: SessionIndex, record: GateRecord, fromSeq?: number): Explanation {
  const tool = index.toolOf(record.opened);
  const { decided } = record;
  return explanation(
    'gates',
    [
      causeOf(record.gate),
      'A gate is an interrupt: the state is checkpointed and this part of the graph stops. Waiting costs no tokens, however long it takes.',
      decisionOf(record),
    ],
    [
      tool && toolLink(index, tool, `The ${tool.name} call`),
      record.seq !== fromSeq && link('The pause', { seq: record.seq }),
      decided && decided.seq !== fromSeq && link('The decision', { seq: decided.seq }),
    ],
  );
}
