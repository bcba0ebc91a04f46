/** What each model needs in its requests, by its id. The result is logged, so editing these rules breaks no recording. */

export type ModelApi = 'openai-responses' | 'openai-chat' | 'anthropic-messages';

export interface RequestSettings {
  revision: number;
  maxOutputTokens?: number;
  /** Claude refuses thinking whose prefix has changed, as after a saved memory, unless it is told to drop it. */
  dropsStaleThinking?: boolean;
  /** Over Chat Completions, newer GPT models take tools only with reasoning switched off. */
  toolsWithoutReasoning?: boolean;
  /** A router caches Claude's prompt only when the request asks for it. */
  asksForCache?: boolean;
}

/** For a server that speaks Anthropic's API with a model of its own. */
const UNKNOWN_OUTPUT_TOKENS = 16_384;

/** From each version of Claude on, the most that its models may write, thinking included. */
const CLAUDE_OUTPUT_TOKENS = [
  [4.6, 128_000],
  [4.5, 64_000],
  [3.7, 32_000],
  [3.5, 8192],
  [3, 4096],
] as const;

/** Both `claude-3-5-haiku` and `claude-haiku-5-5` give major and minor; a date is no minor version. */
const CLAUDE_VERSION = /claude-(?:[a-z]+-)?(\d+)(?:[-.](\d)(?!\d))?/;
/** A router's `openai/…` is left alone, since the router chooses the API. */
const GPT_VERSION = /^gpt-(\d)(?:\.(\d))?(?![\d.]|.*-chat)/;

function versionOf(model: string, pattern: RegExp): number {
  const [, major = 0, minor = 0] = pattern.exec(model) ?? [];
  return Number(`${major}.${minor}`);
}

export function requestSettings({ api, model }: { api: ModelApi; model: string }): RequestSettings {
  if (api === 'anthropic-messages') {
    const version = versionOf(model, CLAUDE_VERSION);
    const maxOutputTokens = CLAUDE_OUTPUT_TOKENS.find(([from]) => version >= from)?.[1] ?? UNKNOWN_OUTPUT_TOKENS;
    return { revision: REVISION, maxOutputTokens, ...(version >= 5.1 && { dropsStaleThinking: true }) };
  }
  return {
    revision: REVISION,
    ...(api === 'openai-chat' && versionOf(model, GPT_VERSION) >= 5.6 && { toolsWithoutReasoning: true }),
    ...(/(^|[/~])anthropic\//.test(model) && { asksForCache: true }),
  };
}

/**
 * What the harness sends is matched against recordings, so every change to it belongs to a revision, and a replay
 * runs at the revision that its recording names. docs/reference/agent.md lists what each one changed.
 */
export const REVISION = 2;

export function revisionOf(settings: { revision: number } | undefined): number {
  return settings?.revision ?? 1;
}
