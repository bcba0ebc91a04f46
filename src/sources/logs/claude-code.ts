/**
 * Claude Code writes a line for each block of a message, and each names the line before it. The lines of one answer,
 * of its tools' results and of their attachments fork and join in no fixed way, so they share one place in the tree.
 */
import { readAnthropicBill, readAnthropicBlock, readAnthropicFinish } from '../../core/calls/anthropic.ts';
import type { ContentPart, Message } from '../../core/calls/call.ts';
import { asCount, asList, asObject, asObjects, asText } from '../../core/calls/json.ts';
import { readContent } from '../../core/calls/parts.ts';
import { type Json, type JsonObject, MAIN_LANE } from '../../core/log/events.ts';
import {
  createClock,
  type Entry,
  type LogFacts,
  type LogFormat,
  messagesOf,
  pathTo,
  type Transcript,
} from './transcript.ts';
import { addedText, summaryMessage, textsOf, userEntry } from './user-messages.ts';

const BOOKKEEPING = new Set(
  `agent-color agent-name agent-setting api-request api-request-blob api-request-shape artifact-autoreact-ledger
  artifact-comment-monitor atis-latch attribution-snapshot bridge-session content-replacement continued-in cost-state
  file-history-delta file-history-snapshot frame-link last-prompt mode permission-mode pr-link progress queue-operation
  relocated summary tag worktree-state`.split(/\s+/),
);
/** An id this long is not in a result by chance. */
const DISTINCT_ID_CHARS = 16;
const CLEARED: ContentPart = { type: 'text', text: '[Old tool result content cleared]' };
/** What any other hook prints is shown to the user alone. */
const HOOKS_THAT_SPEAK = ['SessionStart', 'UserPromptSubmit'];

export const CLAUDE_CODE: LogFormat = {
  agent: 'claude-code',
  recognises: ({ type, uuid, sessionId }) =>
    BOOKKEEPING.has(asText(type)) || (Boolean(uuid && sessionId) && typeof type === 'string'),
  marks: ['_tokens"'],
  copyMark: '"type":"progress","data":',
  subagentTools: ['Task', 'Agent'],
  startFile(transcript, facts) {
    const file = new ClaudeFile(transcript, facts);
    return (line) => file.add(line);
  },
};

interface Place {
  lane: string;
  tail?: Entry;
}

class ClaudeFile {
  readonly #transcript: Transcript;
  readonly #facts: LogFacts;
  readonly #clock = createClock();
  /** The latest place in each lane, for a line whose parent was lost. */
  readonly #latest = new Map<string, Place>();
  readonly #answers = new Map<string, { entry: Entry; place: Place; contents: Json[] }>();
  /** The subagent whose file is read alone, and so is the main conversation. */
  #loneAgent?: string;
  #hasOwnTitle = false;
  /** As the user's latest prompt in the main conversation had it. */
  #settings?: JsonObject;

  constructor(transcript: Transcript, facts: LogFacts) {
    this.#transcript = transcript;
    this.#facts = facts;
  }

  add(line: JsonObject): boolean {
    const { type, customTitle, aiTitle } = line;
    const uuid = asText(line.uuid);
    if (type === 'custom-title' || type === 'ai-title') {
      if (customTitle || !this.#hasOwnTitle) this.#facts.title = asText(customTitle ?? aiTitle);
      this.#hasOwnTitle ||= Boolean(customTitle);
      return true;
    }
    // A line may be written twice, and only its usage can have changed.
    const known = this.#transcript.places.get(uuid);
    if (known) {
      const answer = this.#answers.get(asText(asObject(line.message).id));
      if (answer) this.#bill(answer.entry, line, answer.entry.at);
      return true;
    }
    const isMessage = type === 'user' || type === 'assistant';
    if (uuid || isMessage) {
      if (isMessage) this.#noteFacts(line);
      const place = this.#addAt(this.#placeOf(line), line, this.#clock(line.timestamp));
      if (uuid) this.#transcript.places.set(uuid, place);
      if (isMessage || type === 'system') this.#latest.set(place.lane, place);
    }
    return isMessage || type === 'system' || type === 'attachment' || BOOKKEEPING.has(asText(type));
  }

  #noteFacts({ sessionId, agentId, isSidechain, cwd }: JsonObject): void {
    const facts = this.#facts;
    facts.project ||= asText(cwd);
    if (facts.id === undefined && isSidechain === true && agentId) {
      Object.assign(facts, { id: asText(agentId), parentId: asText(sessionId) });
      if (this.#transcript.isFirstFile) this.#loneAgent = facts.id;
    }
    // A continued session may begin with lines under the id of the one before.
    if (facts.parentId === undefined) facts.id = asText(sessionId);
  }

  #placeOf(line: JsonObject): Place {
    const parentId = line.parentUuid ?? line.logicalParentUuid;
    const parent = this.#transcript.places.get(asText(parentId));
    const lane = this.#laneOf(line, parent);
    if (parent) return parent.lane === lane ? parent : { lane, tail: parent.tail };
    const isRoot = line.parentUuid === null && line.subtype !== 'compact_boundary';
    return (isRoot ? undefined : this.#latest.get(lane)) ?? { lane };
  }

  #laneOf({ isSidechain, agentId, uuid, parentUuid }: JsonObject, parent: Place | undefined): string {
    const id = asText(agentId);
    if (isSidechain !== true || id === this.#loneAgent) return MAIN_LANE;
    // Its own errands have ids such as `acompact-946d2b`.
    const errand = /^a([a-z_]+)-/.exec(id)?.[1]?.replaceAll('_', ' ');
    const lane = {
      name: errand ?? 'subagent',
      agentId: id,
      knownAs: id.length >= DISTINCT_ID_CHARS ? [id] : [],
      summarizes: errand === 'compact',
    };
    if (id) return this.#transcript.openLane(`agent-${id}`, lane);
    if (parent && parent.lane !== MAIN_LANE) return parent.lane;
    const open = parentUuid && !parent ? [...this.#latest.keys()].findLast((each) => each !== MAIN_LANE) : undefined;
    return open ?? this.#transcript.openLane(`agent-${asText(uuid)}`, lane);
  }

  /** Returns the line's own place. */
  #addAt(place: Place, line: JsonObject, at: number): Place {
    const add = (fields: Pick<Entry, 'kind' | 'read'> & Partial<Entry>): Place => {
      const tail = this.#transcript.add({ lane: place.lane, at, parent: place.tail, ...fields });
      const joins = fields.kind === 'results' || fields.kind === 'context';
      return joins ? Object.assign(place, { tail }) : { lane: place.lane, tail };
    };
    const { content, model } = asObject(line.message);
    if (line.type === 'assistant' && model === '<synthetic>') {
      const message = textsOf(readContent(content, readAnthropicBlock)).join('\n');
      const stop = line.isApiErrorMessage === true ? ({ outcome: 'failed', message } as const) : undefined;
      return add({ kind: 'context', read: () => [], stop });
    }
    if (line.type === 'assistant') {
      const key = keyOf(line);
      const contents: Json[] = [];
      const read = (): Message[] => [{ role: 'assistant', parts: joinBlocks(contents) }];
      const answer = this.#answers.get(key) ?? { contents, ...placed(add({ kind: 'answer', read })) };
      this.#answers.set(key, answer);
      answer.contents.push(content ?? null);
      answer.entry.endedAt = at;
      this.#bill(answer.entry, line, at);
      return answer.place;
    }
    if (line.type === 'user') return add(this.#readUser(line, content));
    if (line.type === 'attachment') {
      const { systemPrompt } = asObject(line.attachment);
      const lane = this.#transcript.lanes.get(place.lane);
      if (lane && systemPrompt) lane.system = [systemPrompt].flat().map(asText).join('\n\n');
      return add(readAttachment(line));
    }
    if (line.subtype !== 'microcompact_boundary') return place;
    const cleared = asList(asObject(line.microcompactMetadata).compactedToolIds);
    const before = place.tail;
    return add({ kind: 'history', read: () => withCleared(messagesOf(pathTo(before)), cleared) });
  }

  #readUser(line: JsonObject, content: Json | undefined): Pick<Entry, 'kind' | 'read'> & Partial<Entry> {
    const results = asObjects(content).filter(({ type }) => type === 'tool_result');
    if (results.length > 0) {
      const agentId = asText(asObject(line.toolUseResult).agentId);
      const { starters } = this.#transcript;
      if (agentId && !starters.has(agentId)) starters.set(agentId, asText(results[0]?.tool_use_id));
      return { kind: 'results', read: () => [{ role: 'user', parts: readContent(content, readAnthropicBlock) }] };
    }
    const { level, maxThinkingTokens } = asObject(line.thinkingMetadata);
    const thinking = level ?? maxThinkingTokens;
    if (thinking !== undefined) this.#settings = { thinking };
    const parts = readContent(content, readAnthropicBlock);
    const text = textsOf(parts).join('\n\n');
    if (line.isCompactSummary === true) return { kind: 'history', summary: text, read: () => [summaryMessage(text)] };
    const entry = userEntry(parts);
    if (text.startsWith('[Request interrupted by user'))
      return { ...entry, kind: 'context', stop: { outcome: 'cancelled' } };
    if (line.isMeta === true) return { ...entry, kind: 'context' };
    const tagged = (tag: string) => new RegExp(`<${tag}>([^<]*)</${tag}>`).exec(text)?.[1];
    const command = entry.kind === 'context' && tagged('command-name');
    return command ? { ...entry, kind: 'prompt', typed: `${command} ${tagged('command-args') ?? ''}`.trim() } : entry;
  }

  /** Every line of an answer has its usage so far, and the one with most output is final. */
  #bill(answer: Entry, line: JsonObject, at: number): void {
    const { id, model, usage: reported, stop_reason: reason } = asObject(line.message);
    const { usage, ...bill } = readBill(asObject(reported));
    const known = answer.call;
    if (!usage || (known && usage.output < known.usage.output)) return;
    const finish = readAnthropicFinish(asText(reason)) ?? known?.finish;
    this.#transcript.bill(answer, {
      ...bill,
      key: keyOf(line),
      responseId: asText(id),
      model: asText(model),
      usage,
      at: known?.at ?? at,
      finish,
      settings: known?.settings ?? (answer.lane === MAIN_LANE ? this.#settings : undefined),
      outputMayBeShort: finish === undefined,
    });
  }
}

function keyOf({ message, requestId, uuid }: JsonObject): string {
  return asText(asObject(message).id) || asText(requestId) || asText(uuid);
}

function placed(place: Place): { place: Place; entry: Entry } {
  return { place, entry: place.tail as Entry };
}

function readBill(reported: JsonObject): ReturnType<typeof readAnthropicBill> {
  // A lone pass only repeats the counts beside it, and not always their final values.
  const isItemised = asList(reported.iterations).length > 1;
  const bill = readAnthropicBill(isItemised || !reported.iterations ? reported : { ...reported, iterations: null });
  const searches = asCount(asObject(reported.server_tool_use).web_search_requests);
  return searches ? { ...bill, ranHostedTools: true, feeUses: { web_searches: searches } } : bill;
}

/** Some versions write a block again, or the whole message so far. */
function joinBlocks(contents: Json[]): ContentPart[] {
  const parts = contents.flatMap((content) => readContent(content, readAnthropicBlock));
  const nameOf = (part: ContentPart) => (part.type === 'tool-call' && part.call.id) || JSON.stringify(part);
  return [...new Map(parts.map((part) => [nameOf(part), part])).values()];
}

/** Only newer logs have the words that the model got. The others have the data that those were made from. */
function readAttachment({ attachment, rendered }: JsonObject): Pick<Entry, 'kind' | 'read'> {
  const { type, hookEvent, content, text, prompt, snippet, addedLines, addedBlocks, files } = asObject(attachment);
  const isSilent = type === 'hook_success' && !HOOKS_THAT_SPEAK.includes(asText(hookEvent));
  const inner = asObject(asObject(content).file ?? content).content;
  const contentsOf = (list: Json | undefined) => asObjects(list).map((each) => each.content);
  const data = [content, inner, text, prompt, snippet, addedLines, addedBlocks, contentsOf(files)].flat();
  const said = (rendered ? contentsOf(rendered) : data).map(asText).filter(Boolean);
  return {
    kind: 'context',
    read: () => (isSilent || said.length === 0 ? [] : [addedText(asText(type), said.join('\n'))]),
  };
}

function withCleared(messages: Message[], toolCallIds: Json[]): Message[] {
  const clear = (part: ContentPart): ContentPart =>
    part.type === 'tool-result' && toolCallIds.includes(part.toolCallId) ? { ...part, content: [CLEARED] } : part;
  return messages.map((message) => ({ ...message, parts: message.parts.map(clear) }));
}
