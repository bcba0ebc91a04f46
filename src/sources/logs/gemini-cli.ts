/**
 * Gemini CLI keeps one document, or a journal of changes to it. A message is written again as its tools finish, and
 * the last copy counts. The journal can also rewind the list of messages, or replace it.
 */
import type { ContentPart, Message } from '../../core/calls/call.ts';
import { readGeminiPart } from '../../core/calls/gemini.ts';
import { asCount, asObject, asObjects, asText } from '../../core/calls/json.ts';
import { toolCallPart } from '../../core/calls/parts.ts';
import { type Json, type JsonObject, MAIN_LANE } from '../../core/log/events.ts';
import { isRecord } from '../../core/log/json-scan.ts';
import { createClock, type Entry, type LogFacts, type LogFormat, type Transcript } from './transcript.ts';
import { summaryMessage, textsOf, userEntry, userMessages } from './user-messages.ts';

const TYPES = ['user', 'gemini', 'info', 'warning', 'error'];
const WORKSPACE = /Workspace Directories:\W*?\n\s*- (.+)|working in the directory: (.+)/;

export const GEMINI_CLI: LogFormat = {
  agent: 'gemini-cli',
  recognises: (record) => Boolean((record.sessionId && record.projectHash) || record.$set) || record.type === 'gemini',
  marks: ['"tokens"', '"projectHash"'],
  startFile(transcript, facts) {
    const file = new GeminiFile(transcript, facts);
    return (record) => file.add(record);
  },
};

interface Kept {
  latest: JsonObject;
  entry: Entry;
}

class GeminiFile {
  readonly #transcript: Transcript;
  readonly #facts: LogFacts;
  readonly #clock = createClock();
  readonly #messages = new Map<string, Kept>();
  /** Results stand both in the answer that asked for them and in a message of their own. */
  readonly #answered = new Set<string>();
  #lane = MAIN_LANE;
  #tail?: Entry;
  #projectHash = '';

  constructor(transcript: Transcript, facts: LogFacts) {
    this.#transcript = transcript;
    this.#facts = facts;
  }

  add(record: JsonObject): boolean {
    if (record.$rewindTo) {
      const rewound = this.#messages.get(asText(record.$rewindTo));
      if (rewound) this.#tail = rewound.entry.parent;
    } else if (record.$set || record.sessionId) this.#set(asObject(record.$set ?? record));
    else if (record.id && (record.tokens || TYPES.includes(asText(record.type)))) this.#addMessage(record);
    else return false;
    return true;
  }

  #append(fields: Pick<Entry, 'kind' | 'read' | 'at'> & Partial<Entry>): Entry {
    this.#tail = this.#transcript.add({ lane: this.#lane, parent: this.#tail, ...fields });
    return this.#tail;
  }

  #set({ sessionId, projectHash, summary, startTime, lastUpdated, messages }: JsonObject): void {
    const facts = this.#facts;
    if (summary) facts.title = asText(summary);
    if (sessionId && facts.id === undefined) {
      const agentId = asText(sessionId);
      this.#clock(startTime);
      this.#projectHash = `Gemini CLI project ${asText(projectHash).slice(0, 8)}`;
      Object.assign(facts, { id: agentId, project: this.#projectHash });
      if (!this.#transcript.isFirstFile)
        this.#lane = this.#transcript.openLane(`agent-${agentId}`, { name: 'subagent', agentId, knownAs: [agentId] });
    }
    if (!Array.isArray(messages)) return;
    const list = asObjects(messages);
    const isFirst = this.#messages.size === 0;
    const isNew = ({ id }: JsonObject) => !this.#messages.has(asText(id));
    for (const message of list) if (isFirst || (isNew(message) && message.tokens)) this.#addMessage(message);
    if (isFirst) return;

    // Compression puts its summary in the user's name, and answers it with a message that no model wrote.
    const said = list.filter(({ type }) => type === 'user' || type === 'gemini');
    const written = said.find(
      (message) => isNew(message) && textsOf(partsOf(message.content)).join('').includes('<state_snapshot>'),
    );
    const text = written && textsOf(partsOf(written.content)).join('');
    const read = () =>
      withoutRepeatedResults(
        said.flatMap((message) => (message === written ? summaryMessage(text ?? '') : readMessage(message))),
      );
    const entry = this.#append({ kind: 'history', at: this.#clock(lastUpdated), summary: text, read });
    for (const latest of said.filter(isNew)) this.#messages.set(asText(latest.id), { latest, entry: { ...entry } });
  }

  #addMessage(message: JsonObject): void {
    const id = asText(message.id);
    const at = this.#clock(message.timestamp);
    if (message.type === 'gemini' || message.tokens) return this.#addAnswer(id, message, at);
    if (this.#messages.has(id)) return;
    const parts = partsOf(message.content);
    const text = textsOf(parts).join('\n');
    let fields: Pick<Entry, 'kind' | 'read' | 'stop'> = { kind: 'context', read: () => [] };
    if (message.type === 'error') fields.stop = { outcome: 'failed', message: text };
    else if (message.type === 'info' && text.startsWith('Request cancelled')) fields.stop = { outcome: 'cancelled' };
    else if (message.type === 'user') {
      const results = parts.flatMap((part) => (part.type === 'tool-result' ? part.toolCallId : []));
      if (results.length === 0) fields = userEntry(parts);
      else if (!results.some((each) => this.#answered.has(each)))
        fields = { kind: 'results', read: () => [{ role: 'user', parts }] };
      for (const each of results) this.#answered.add(each);
      const [, listed, named] = (text.startsWith('<session_context>') && WORKSPACE.exec(text)) || [];
      if ((this.#facts.project ?? '') === this.#projectHash)
        this.#facts.project = (listed ?? named)?.trim() ?? this.#projectHash;
    }
    this.#messages.set(id, { latest: message, entry: this.#append({ ...fields, at }) });
  }

  #addAnswer(id: string, message: JsonObject, at: number): void {
    const read = (): Message[] => [readAnswer(kept.latest)];
    const kept: Kept = this.#messages.get(id) ?? { latest: message, entry: this.#append({ kind: 'answer', at, read }) };
    this.#messages.set(id, Object.assign(kept, { latest: message }));
    for (const call of asObjects(message.toolCalls)) {
      if (call.agentId) this.#transcript.starters.set(asText(call.agentId), asText(call.id));
    }
    if (isRecord(message.tokens)) {
      const count = (name: string) => asCount(asObject(message.tokens)[name]) ?? 0;
      const usage = {
        input: count('input') + count('tool'),
        cacheRead: count('cached'),
        cacheWrite: 0,
        output: count('output') + count('thoughts'),
        reasoning: count('thoughts'),
      };
      this.#transcript.bill(kept.entry, { key: id, model: asText(message.model), usage, at: kept.entry.at });
    }
    for (const tool of asObjects(message.toolCalls)) {
      const toolCallId = asText(tool.id);
      if (tool.agentId) this.#transcript.starters.set(asText(tool.agentId), toolCallId);
      if (!tool.result || this.#answered.has(toolCallId)) continue;
      this.#answered.add(toolCallId);
      this.#append({ kind: 'results', at: this.#clock(tool.timestamp), read: () => [readResult(tool)] });
    }
  }
}

function partsOf(content: Json | undefined): ContentPart[] {
  return [content ?? []].flat().flatMap((part): ContentPart[] => {
    if (!isRecord(part)) return asText(part) ? [{ type: 'text', text: asText(part) }] : [];
    // A result is nearly always one text, which reads better without JSON around it.
    const { output, error } = asObject(asObject(part.functionResponse).response);
    const text = asText(output ?? error);
    return readGeminiPart(part).map((read) =>
      read.type === 'tool-result' && text
        ? { ...read, isError: !output, content: read.content.with(0, { type: 'text', text }) }
        : read,
    );
  });
}

function readMessage(message: JsonObject): Message[] {
  if (message.type === 'user') return userMessages(partsOf(message.content));
  return [
    readAnswer(message),
    ...asObjects(message.toolCalls)
      .filter(({ result }) => result)
      .map(readResult),
  ];
}

function readAnswer({ content, thoughts, toolCalls, tokens }: JsonObject): Message {
  const said = partsOf(content).filter(({ type }) => type !== 'reasoning');
  const summaries = asObjects(thoughts).map(({ subject, description }) => `${asText(subject)}\n${asText(description)}`);
  const thought = summaries.length > 0 || Boolean(asObject(tokens).thoughts);
  const asked = said.some(({ type }) => type === 'tool-call') ? [] : asObjects(toolCalls);
  const reasoning: ContentPart[] = thought ? [{ type: 'reasoning', text: summaries.join('\n\n'), opaque: true }] : [];
  return {
    role: 'assistant',
    parts: [...reasoning, ...said, ...asked.map(({ id, name, args }) => toolCallPart(id, name, args))],
  };
}

function readResult({ id, name, result, status }: JsonObject): Message {
  const content = partsOf(result).flatMap((part) => (part.type === 'tool-result' ? part.content : part));
  const part = {
    type: 'tool-result',
    toolCallId: asText(id),
    name: asText(name),
    isError: status === 'error',
    content,
  } as const;
  return { role: 'user', parts: [part] };
}

function withoutRepeatedResults(messages: Message[]): Message[] {
  const seen = new Set<string>();
  const isRepeat = (part: ContentPart) =>
    part.type === 'tool-result' && seen.size === seen.add(part.toolCallId).size && part.toolCallId !== '';
  return messages.filter(({ parts }) => !parts.some(isRepeat));
}
