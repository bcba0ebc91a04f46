import { InMemoryStore, MemorySaver } from '@langchain/langgraph';
import { startScriptedModel } from '../../fixtures/scripted-model/index.ts';
import { assembleAgent } from '../../src/agent/assemble.ts';
import { createModel } from '../../src/agent/model.ts';

export const APIS = ['openai-responses', 'openai-chat', 'anthropic-messages'];
export const ALL_PARTS = { plan: true, subagents: true, skills: true, memory: true, research: true, images: true };

const servers = [];

export function closeLater(server) {
  servers.push(server);
  return server;
}

export async function closeServers() {
  await Promise.all(servers.splice(0).map((server) => server.close()));
}

export const call = (name, args = {}) => ({ name, args });
export const calls = (...toolCalls) => ({ toolCalls });

export function modelFor(server, api, rest = {}) {
  const anthropic = api === 'anthropic-messages';
  const model = anthropic ? 'claude-sonnet-4-5' : 'gpt-5.5';
  return createModel({
    api,
    model,
    baseUrl: anthropic ? server.origin : server.baseUrl,
    fetch,
    maxRetries: 0,
    ...rest,
  });
}

/** The real harness against a scripted model. */
export async function startAgent(script, { api = 'openai-responses', ...overrides } = {}) {
  const server = closeLater(await startScriptedModel(script));
  const binaries = new Map();
  const options = {
    model: modelFor(server, api),
    checkpointer: new MemorySaver(),
    store: new InMemoryStore(),
    instructions: '',
    parts: ALL_PARTS,
    fetch,
    now: () => 0,
    assets: { put: (path, bytes) => void binaries.set(path, bytes), get: (path) => binaries.get(path) },
    services: { arxivApiUrl: server.origin, arxivUrl: server.origin, openAlexUrl: server.origin },
    images: { baseUrl: server.baseUrl, model: 'image-model' },
    skills: {},
    ...overrides,
  };
  const assembled = assembleAgent(options);
  const config = { configurable: { thread_id: 'thread' } };
  const views = () => server.requests.flatMap((request) => request.view ?? []);
  return {
    ...assembled,
    server,
    binaries,
    config,
    views,
    /** The text of the tool results in the latest request. */
    results: () =>
      views()
        .at(-1)
        .messages.filter((message) => message.role === 'tool')
        .map((message) => message.text),
    state: async () => (await assembled.agent.graph.getState(config)).values,
    /** Runs one turn and returns its state updates. */
    async say(text, input = {}, extra = {}) {
      const updates = [];
      const stream = await assembled.agent.stream(
        { messages: [{ role: 'user', content: text }], ...input },
        { ...config, streamMode: ['updates', 'messages'], subgraphs: true, ...extra },
      );
      for await (const [, mode, chunk] of stream) if (mode === 'updates') updates.push(...Object.values(chunk));
      return updates;
    },
  };
}
