/**
 * The bundled agent as `langgraph.json` names it. It is the same assembly as in the editor. The server brings the
 * checkpointer and the store, and the settings come from its environment.
 */
import { join } from 'node:path';
import { getConfig, getStore } from '@langchain/langgraph';
import { type AgentMiddleware, humanInTheLoopMiddleware, modelCallLimitMiddleware } from 'langchain';
import { assembleAgent } from '../../agent/assemble.ts';
import { createModel, type ModelOptions } from '../../agent/model.ts';
import type { Assets } from '../../agent/options.ts';
import { assetsNamespace, type StoredAsset } from '../../agent/state.ts';
import { environmentConnection } from '../kernel/connections.ts';
import { BUILT_IN_CONFIG } from '../kernel/defaults.ts';
import { readFolder } from '../kernel/plugins/plugin-files.ts';
import type { Env } from '../paths.ts';

const MEDIA_DIR = join(import.meta.dirname, '..', '..', '..', 'media');

/** Each thread's binaries, in the server's store. */
const storedAssets: Assets = {
  async put(path, bytes, mimeType) {
    const { store, namespace } = threadStore();
    const asset: StoredAsset = { mimeType, base64: Buffer.from(bytes).toString('base64') };
    await store.put(namespace, path, asset, false);
  },
  async get(path) {
    const { store, namespace } = threadStore();
    const asset = (await store.get(namespace, path))?.value as StoredAsset | undefined;
    return asset && Buffer.from(asset.base64, 'base64');
  },
};

function threadStore() {
  const store = getStore();
  const thread: unknown = getConfig().configurable?.thread_id;
  if (!store || typeof thread !== 'string') throw new Error('Binary files need a thread and a store.');
  return { store, namespace: assetsNamespace(thread) };
}

function modelOf(env: Env): Omit<ModelOptions, 'fetch'> {
  if (env.ANTHROPIC_MODEL) {
    const baseUrl = env.ANTHROPIC_BASE_URL || 'https://api.anthropic.com';
    return { api: 'anthropic-messages', baseUrl, model: env.ANTHROPIC_MODEL, apiKey: env.ANTHROPIC_API_KEY };
  }
  const connection = environmentConnection(env);
  if (!connection) throw new Error('There is no model. Set OPENAI_API_KEY, OPENAI_BASE_URL or ANTHROPIC_MODEL.');
  // The capture proxy sets a base URL, which would otherwise mean Chat Completions.
  const api = env.AGENT_XRAY_OPENAI_API === 'responses' ? 'openai-responses' : connection.api;
  return { ...connection, api, apiKey: env.OPENAI_API_KEY };
}

/** What the session's policy and limits do in the editor. Any LangGraph client can answer these pauses. */
function guards(env: Env): AgentMiddleware[] {
  const { policy, limits } = BUILT_IN_CONFIG;
  const asked = env.AGENT_XRAY_ASK?.split(',') ?? Object.keys(policy).filter((tool) => policy[tool] === 'ask');
  return [
    humanInTheLoopMiddleware({ interruptOn: Object.fromEntries(asked.map((tool) => [tool.trim(), true])) }),
    modelCallLimitMiddleware({ runLimit: limits.stepsPerTurn, exitBehavior: 'end' }),
  ];
}

function assemble(env: Env) {
  const { instructions, parts, services, imageModel } = BUILT_IN_CONFIG;
  const model = modelOf(env);
  const { baseUrl, apiKey } = model;
  const skills = Object.entries(readFolder(MEDIA_DIR).files).filter(([path]) => path.startsWith('skills/'));
  return assembleAgent({
    model: createModel({ ...model, fetch }),
    instructions: env.AGENT_XRAY_INSTRUCTIONS ?? instructions,
    parts,
    fetch,
    now: Date.now,
    assets: storedAssets,
    services: { ...services, openAlexKey: env.OPENALEX_API_KEY },
    images: model.api === 'openai-responses' ? { baseUrl, apiKey, model: imageModel } : undefined,
    skills: Object.fromEntries(skills.map(([path, text]) => [`/${path}`, text])),
    guards: () => guards(env),
  });
}

export const graph = assemble(process.env).agent.graph;
