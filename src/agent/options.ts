import type { BaseChatModel } from '@langchain/core/language_models/chat_models';
import type { StructuredToolInterface } from '@langchain/core/tools';
import type { BaseCheckpointSaver, BaseStore } from '@langchain/langgraph';
import type { AgentMiddleware } from 'langchain';
import type { ReadPaper } from './papers/read-paper.ts';

export type Parts = Record<'plan' | 'subagents' | 'skills' | 'memory' | 'research' | 'images', boolean>;

/** Where binaries live, by their path in the agent's files. */
export interface Assets {
  put(path: string, bytes: Uint8Array, mimeType: string): void | Promise<void>;
  get(path: string): Uint8Array | undefined | Promise<Uint8Array | undefined>;
}

/** The least time between two requests to one host. */
export interface Pacing {
  arxivApiMs: number;
  arxivPaperMs: number;
  arxivFigureMs: number;
  openAlexMs: number;
  /** The wait before the second try of a refused request. It doubles for the third. */
  retryMs: number;
}

export interface Services {
  /** The query endpoint, such as `https://export.arxiv.org/api/query`. */
  arxivApiUrl: string;
  /** The site that serves `/html/ID` and `/pdf/ID`. */
  arxivUrl: string;
  openAlexUrl: string;
  openAlexKey?: string;
  /** False never waits, as a replay wants. Left out, it is the services' own limits, and none for loopback. */
  pacing?: Pacing | false;
}

export interface ImageService {
  baseUrl: string;
  apiKey?: string;
  model: string;
}

export interface AgentOptions {
  model: BaseChatModel;
  /** Tells the model's server from others that the conversation has been on. */
  server?: string;
  /** By default the latest. */
  revision?: number;
  /** The model's window, where the server or the user has stated it. */
  windowTokens?: number;
  /** Both are left out on a LangGraph server, which brings its own. */
  checkpointer?: BaseCheckpointSaver;
  store?: BaseStore;
  /** The user's own part of the system prompt. */
  instructions: string;
  parts: Parts;
  /** All of the tools' network. */
  fetch: typeof fetch;
  /** Dates files and ages the cache of papers. It never reaches a request. */
  now: () => number;
  assets: Assets;
  services: Services;
  /** Left out, papers are parsed on the agent's own thread. */
  readPaper?: ReadPaper;
  /** Without it there is no `generate_image`. */
  images?: ImageService;
  /** Bundled and plugin skills, by their full path: `/skills/NAME/SKILL.md` and the files beside it. */
  skills: Record<string, string>;
  /** Null or left out derives it from the model's window. */
  compactAtTokens?: number | null;
  /** For the main agent and the general-purpose subagent. */
  extraTools?: StructuredToolInterface[];
  /** Called once for the main agent and once for each subagent, with that agent's name. */
  guards?: (agentName: string) => AgentMiddleware[];
}
