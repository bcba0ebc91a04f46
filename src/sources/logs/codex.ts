/**
 * Codex writes the items of the Responses API, and between them a running total of tokens. A call is a move of that
 * total. Its items stand before the count, or after it in the logs of 2025.
 */
import type { Usage } from '../../core/calls/billing.ts';
import type { Message } from '../../core/calls/call.ts';
import { asCount, asObject, asObjects, asText } from '../../core/calls/json.ts';
import { readItem } from '../../core/calls/openai-items.ts';
import { joinTexts, otherPart } from '../../core/calls/parts.ts';
import { type Json, type JsonObject, MAIN_LANE } from '../../core/log/events.ts';
import { isRecord } from '../../core/log/json-scan.ts';
import { createClock, type Entry, type LogFacts, type LogFormat, type Transcript } from './transcript.ts';
import { addedText, summaryMessage, textsOf, userEntry, userMessages } from './user-messages.ts';

const TYPES = ['session_meta', 'turn_context', 'response_item', 'event_msg', 'compacted'];
const BOOKKEEPING = ['world_state', 'token_usage_record', 'session_state', 'inter_agent_communication_metadata'];
/** A fork writes what it inherits all at once, and no real call is answered this soon. */
const REPLAY_GAP_MS = 500;
const IDE_CONTEXT = /^# Context from my IDE setup:[^]*?## My request for Codex:\s*/;
/** Codex keeps these among the items, and never sends them. */
const UNSENT_ITEMS = ['ghost_snapshot', 'other'];

export const CODEX: LogFormat = {
  agent: 'codex',
  recognises: ({ type, payload }) => TYPES.includes(asText(type)) && isRecord(payload),
  marks: ['_count"', '_context"', '_meta"', '_record"', '_response_id"'],
  subagentTools: ['spawn_agent'],
  startFile(transcript, facts) {
    const file = new CodexFile(transcript, facts);
    return (record) => file.add(record);
  },
};

class CodexFile {
  readonly #transcript: Transcript;
  readonly #facts: LogFacts;
  readonly #clock = createClock();
  #lane = MAIN_LANE;
  #at = NaN;
  #tail?: Entry;
  #model = '';
  #turnId = '';
  /** The first session that it comes from. Unrelated sessions can have equal totals. */
  #family = '';
  #total?: Usage;
  #effort?: Json;
  /** While a fork replays another session: when that began, and when the latest of it was written here. */
  #replay?: { since: number; at: number };
  /** These repeat the counts, but a compaction's usage is in nothing else. */
  #usageRecord: JsonObject = {};
  /** The full names of MCP tools, by their calls' ids. */
  readonly #mcpTools = new Map<Json | undefined, string>();
  /** The answer that still lacks its count, or that has it and still takes items. */
  #open?: { entry: Entry; items: JsonObject[]; isCounted: boolean; takesItems: boolean };
  #countsFollow = false;

  constructor(transcript: Transcript, facts: LogFacts) {
    this.#transcript = transcript;
    this.#facts = facts;
  }

  add(record: JsonObject): boolean {
    const payload = asObject(record.payload);
    const type = asText(record.type);
    this.#at = this.#clock(record.timestamp);
    if (type === 'session_meta') this.#addMeta(payload);
    else if (type === 'response_item') this.#addItem(payload);
    else if (type === 'event_msg') this.#addEvent(payload);
    else if (type === 'compacted') this.#compact(payload);
    else if (type === 'token_usage_record') this.#usageRecord = payload;
    else if (type === 'turn_context') {
      this.#effort = payload.effort;
      this.#model = asText(payload.model) || this.#model;
      this.#turnId = asText(payload.turn_id);
    }
    return TYPES.includes(type) || BOOKKEEPING.includes(type);
  }

  #append(fields: Pick<Entry, 'kind' | 'read'> & Partial<Entry>): Entry {
    this.#tail = this.#transcript.add({ lane: this.#lane, at: this.#at, parent: this.#tail, ...fields });
    return this.#tail;
  }

  /** A fork has its own first, and then those of the sessions that it came from. */
  #addMeta(meta: JsonObject): void {
    const facts = this.#facts;
    const spawn = { ...meta, ...asObject(asObject(asObject(meta.source).subagent).thread_spawn) };
    const [id, parentId] = [asText(meta.id), asText(spawn.parent_thread_id) || undefined];
    if (id === facts.id) return;
    this.#family = asText(meta.forked_from_id) || (parentId ?? id);
    if (facts.id !== undefined) {
      this.#replay ??= { since: Date.parse(asText(meta.timestamp)) || this.#at, at: this.#at };
      return;
    }
    if (meta.history_base) this.#transcript.lacksHistory = true;
    Object.assign(facts, { id, parentId, project: asText(meta.cwd) });
    const name = asText(spawn.agent_role) || asText(spawn.agent_nickname) || 'subagent';
    const knownAs = [id, spawn.agent_path && JSON.stringify(spawn.agent_path)].map(asText).filter(Boolean);
    if (!this.#transcript.isFirstFile) this.#lane = this.#transcript.openLane(`agent-${id}`, { name, knownAs });
    const lane = this.#transcript.lanes.get(this.#lane);
    if (lane) lane.system = asText(asObject(meta.base_instructions).text) || undefined;
  }

  #addItem(item: JsonObject): void {
    const type = asText(item.type);
    if (UNSENT_ITEMS.includes(type)) return;
    const namespace = asText(item.namespace).replace(/__$/, '');
    if (namespace.startsWith('mcp__')) this.#mcpTools.set(item.call_id, `${namespace}__${asText(item.name)}`);
    if (type.endsWith('_output')) {
      const name = this.#mcpTools.get(item.call_id);
      const named = ({ role, parts }: Message) => ({ role, parts: parts.map((part) => ({ ...part, name })) });
      this.#append({ kind: 'results', read: () => readCodexItem(item).map(named) });
    } else if (item.role === 'user') {
      const entry = this.#append(userEntry(readItem(item).parts));
      entry.typed = entry.typed?.replace(IDE_CONTEXT, '');
      if (this.#open && entry.kind === 'prompt') this.#open.takesItems = false;
    } else if (item.recipient || (item.role && item.role !== 'assistant'))
      this.#append({ kind: 'context', read: () => readCodexItem(item) });
    else {
      const answer = this.#open?.takesItems ? this.#open : this.#openAnswer();
      answer.items.push(item);
      answer.entry.endedAt = this.#at;
    }
  }

  #openAnswer() {
    const items: JsonObject[] = [];
    const entry = this.#append({ kind: 'answer', read: () => items.flatMap(readCodexItem) });
    this.#open = { entry, items, isCounted: false, takesItems: true };
    return this.#open;
  }

  #addEvent(event: JsonObject): void {
    if (event.type === 'token_count' && isRecord(event.info)) this.#count(event.info);
    else if (event.type === 'turn_aborted' || event.type === 'error') {
      const stop: Entry['stop'] =
        event.type === 'error' ? { outcome: 'failed', message: asText(event.message) } : { outcome: 'cancelled' };
      this.#append({ kind: 'context', read: () => [], stop });
      this.#open = undefined;
    } else if (event.type === 'thread_rolled_back') {
      for (let turns = asCount(event.num_turns) ?? 0; turns > 0 && this.#tail; this.#tail = this.#tail.parent) {
        if (this.#tail.kind === 'prompt') turns -= 1;
      }
    }
  }

  #count(info: JsonObject): void {
    const [before, total] = [this.#total, readUsage(info.total_token_usage)];
    const totals = `${total.input} ${total.cacheRead} ${total.output}`;
    if (before && totals === `${before.input} ${before.cacheRead} ${before.output}`) return;
    this.#total = total;
    const usage = readUsage(
      info.last_token_usage ?? info.total_token_usage,
      info.last_token_usage ? undefined : before,
    );
    if (usage.input + usage.output === 0) return;
    const replay = this.#replay && this.#at - this.#replay.at < REPLAY_GAP_MS ? this.#replay : undefined;
    if (replay) replay.at = this.#at;
    if (this.#lane === MAIN_LANE) this.#transcript.window = asCount(info.model_context_window) || undefined;

    const waiting = this.#open?.isCounted === false ? this.#open : undefined;
    const answer = waiting ?? this.#openAnswer();
    this.#countsFollow ||= waiting !== undefined;
    Object.assign(answer, { isCounted: true, takesItems: !this.#countsFollow });
    const settings = this.#effort ? { reasoning: this.#effort } : undefined;
    // Two subagents with one task can have the same first count, but a replayed turn keeps its id.
    const key = `${this.#family} ${totals} ${usage.input === total.input ? this.#turnId : ''}`.trim();
    this.#transcript.bill(answer.entry, {
      key,
      model: this.#model,
      usage,
      at: this.#at,
      settings,
      inheritedSince: replay?.since,
    });
  }

  #compact({ message, replacement_history: history, compaction_response_id: responseId }: JsonObject): void {
    if (responseId && responseId === this.#usageRecord.response_id) {
      const usage = readUsage(this.#usageRecord.usage);
      this.#transcript.billAside('summary', { key: asText(responseId), model: this.#model, usage, at: this.#at });
    }
    const [text, items] = [asText(message), asObjects(history)];
    const named = (kept: Message) =>
      text && textsOf(kept.parts).join('').includes(text) ? summaryMessage(text) : kept;
    const read = () => (items.length > 0 ? items.flatMap(readCodexItem).map(named) : [summaryMessage(text)]);
    this.#append({ kind: 'history', summary: text || null, read });
    this.#open = undefined;
  }
}

function readCodexItem(item: JsonObject): Message[] {
  const type = asText(item.type);
  if (UNSENT_ITEMS.includes(type)) return [];
  if (item.recipient) return [addedText(`message from ${asText(item.author)}`, joinTexts(item.content, '\n'))];
  // Its search for tools is no call of a tool that the user has.
  if (type.startsWith('tool_search'))
    return [{ role: type.endsWith('_output') ? 'tool' : 'assistant', parts: [otherPart(type, item)] }];
  const message = readItem(item);
  if (message.role === 'assistant' || message.role === 'tool') return [message];
  return userMessages(message.parts).map((each) => (each.role === 'user' ? { ...each, role: message.role } : each));
}

/** Less `before`, for the logs that have only the running total. */
function readUsage(reported: Json | undefined, before?: Usage): Usage {
  const counts = asObject(reported);
  const read = (name: string, field: keyof Usage) => Math.max(0, (asCount(counts[name]) ?? 0) - (before?.[field] ?? 0));
  return {
    input: read('input_tokens', 'input'),
    cacheRead: read('cached_input_tokens', 'cacheRead'),
    cacheWrite: read('cache_write_input_tokens', 'cacheWrite'),
    output: read('output_tokens', 'output'),
    reasoning: read('reasoning_output_tokens', 'reasoning'),
  };
}
