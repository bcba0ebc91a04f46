/** What a session runs with. It is stored in the log, so it holds references to credentials and never a key. */

/** Those that our own agent can speak. */
type SpokenApi = 'openai-responses' | 'openai-chat' | 'anthropic-messages';

export type Api = SpokenApi | 'gemini' | 'gemini-interactions' | 'bedrock-converse' | 'ollama-chat' | 'embeddings';

export type Capability = 'completions' | 'images';

export interface Connection {
  id: string;
  name: string;
  api: SpokenApi;
  /** What the API's own SDK would take as its base URL. */
  baseUrl: string;
  model: string;
  offers: Capability[];
  /** `editor` is SecretStorage; `env` names a variable of the daemon's process. */
  credential: { kind: 'none' } | { kind: 'editor' } | { kind: 'env'; variable: string };
  /** Set in a log, on the connection that a turn or compaction used. Logs of the first release have none. */
  settings?: RequestSettings;
}

/** How requests were made. A replay takes them from its recording, so a release may change what it sends. */
export interface RequestSettings {
  /** Goes up when the harness words or arranges a request differently. Without settings it is 1. */
  revision: number;
  maxOutputTokens?: number;
  dropsStaleThinking?: boolean;
  toolsWithoutReasoning?: boolean;
  asksForCache?: boolean;
}

export interface ServerAddress {
  url: string;
  credential: Connection['credential'];
  /** Set for the dev server that the editor runs in this folder. It is found by that, since its port changes. */
  folder?: string;
}

/** A graph on a LangGraph server. */
export interface ServerTarget extends ServerAddress {
  assistantId: string;
}

export const PARTS = ['plan', 'subagents', 'skills', 'memory', 'research', 'images', 'questions', 'browser'] as const;
export type Part = (typeof PARTS)[number];

export type Rule = 'allow' | 'ask' | 'deny';

export interface SessionConfig {
  /** Absent until the user has a connection; the first turn then takes the default one. */
  connectionId?: string;
  /** Overrides the connection's model. */
  model?: string;
  /** The user's own part of the system prompt. */
  instructions: string;
  parts: Record<Part, boolean>;
  /** By tool name, with `*` for every tool that is not named. */
  policy: Record<string, Rule>;
  /** Reaching one pauses the turn and asks. */
  limits: { stepsPerTurn: number; usdPerTurn: number };
  /** Null leaves the threshold to the harness, which derives it from the model's window. */
  compactAtTokens: number | null;
  services: { arxivApiUrl: string; arxivUrl: string; openAlexUrl: string };
  imageModel: string;
}
