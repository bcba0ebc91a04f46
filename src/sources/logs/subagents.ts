/** Finds the tool call that started each subagent. Few logs say so outright. */
import type { ContentPart } from '../../core/calls/call.ts';
import { asObject, asText } from '../../core/calls/json.ts';
import { MAIN_LANE } from '../../core/log/events.ts';
import type { Entry, Transcript } from './transcript.ts';
import { textsOf } from './user-messages.ts';

export interface Start {
  parent: string;
  name: string;
  toolCallId?: string;
}

const SHORT_RESULT_CHARS = 2000;

/** By lane. `entries` are in the order in which they happened. */
export function findStarts(transcript: Transcript, entries: Entry[]): Map<string, Start> {
  const starts = new Map<string, Start>();
  if (transcript.lanes.size === 1) return starts;
  const parts = entries.flatMap((entry) => (entry.isRepeat ? [] : partsIn(entry).map((part) => ({ part, entry }))));
  const tools = parts.flatMap(({ part, entry }) => (part.type === 'tool-call' ? { ...part.call, entry } : []));
  const results = parts.flatMap(({ part }) => {
    const text = part.type === 'tool-result' ? textsOf(part.content).join('') : '';
    return part.type === 'tool-result' && text.length < SHORT_RESULT_CHARS ? { id: part.toolCallId, text } : [];
  });
  const prompts = Map.groupBy(
    entries.filter(({ kind }) => kind === 'prompt'),
    ({ lane }) => lane,
  );
  const taken = new Set(transcript.starters.values());

  for (const [id, { name, agentId = '', knownAs = [] }] of transcript.lanes) {
    if (id === MAIN_LANE) continue;
    const named =
      transcript.starters.get(agentId) ?? results.find(({ text }) => knownAs.some((each) => text.includes(each)))?.id;
    const typed = prompts.get(id)?.[0]?.typed;
    const others = tools.filter(({ entry }) => entry.lane !== id);
    const tool =
      others.find((each) => each.id === named) ??
      others.find((each) => typed && !taken.has(each.id) && Object.values(asObject(each.arguments)).includes(typed));
    if (tool) taken.add(tool.id);
    const { subagent_type: type, agent_type: role, agent_name: called } = asObject(tool?.arguments);
    starts.set(id, {
      parent: tool?.entry.lane ?? MAIN_LANE,
      name: asText(type ?? role ?? called) || name,
      toolCallId: tool?.id,
    });
  }
  return starts;
}

/**
 * How many subagents ran whose calls are in none of the files that were read. Where the log gives no id, one is known
 * by a call of one of `tools` that succeeded.
 */
export function countMissing(
  { lanes, starters }: Transcript,
  entries: Entry[],
  starts: Map<string, Start>,
  tools: string[] = [],
): number {
  const present = new Set([...lanes.values()].map(({ agentId }) => agentId));
  const named = [...starters.keys()].filter((agentId) => !present.has(agentId)).length;
  const known = new Set([...starters.values(), ...[...starts.values()].map(({ toolCallId }) => toolCallId)]);
  const [asked, unnamed] = [new Set<string>(), new Set<string>()];
  for (const part of entries.flatMap((entry) => (entry.isRepeat ? [] : partsIn(entry)))) {
    if (part.type === 'tool-result' && !part.isError && asked.has(part.toolCallId)) unnamed.add(part.toolCallId);
    if (part.type !== 'tool-call' || !tools.includes(part.call.name) || known.has(part.call.id)) continue;
    if (!asObject(part.call.arguments).resume) asked.add(part.call.id);
  }
  // A subagent that could not be tied to its tool call may be any of these.
  const untied = [...starts].filter(([id, { toolCallId }]) => !toolCallId && !lanes.get(id)?.summarizes).length;
  return named + Math.max(0, unnamed.size - untied);
}

function partsIn(entry: Entry): ContentPart[] {
  return entry.kind === 'answer' || entry.kind === 'results' ? entry.read().flatMap(({ parts }) => parts) : [];
}
