/** A conversation is summarized because it is too long, so the summarizer's own request and answer must be made to fit. */
import { type RunnableConfig, RunnableLambda } from '@langchain/core/runnables';
import type { AgentOptions } from './options.ts';
import { SUMMARY_PROMPT } from './prompts.ts';
import { isOverflow } from './refusals.ts';
import type { CompactionRecord } from './state.ts';
import { estimateTextTokens } from './window.ts';

export type Summarizer = Pick<AgentOptions, 'model' | 'revision' | 'windowTokens'>;

/** Shares of a known window. */
const READ_SHARE = 0.65;
const SUMMARY_SHARE = 0.12;
/** How often the text is halved for a server that finds it too long. */
const MAX_HALVINGS = 5;
const STAND_IN_CHARS = 4000;
const STAND_IN = 'The model wrote no summary, so these are excerpts.\n\n';

/** With an `earlier` summary, the first text is the message that carried it. */
export async function summarize(
  { texts, earlier }: { texts: string[]; earlier?: string },
  { model, revision, windowTokens = Infinity }: Summarizer,
  isOnDemand: boolean,
  config: RunnableConfig,
): Promise<Pick<CompactionRecord, 'summary' | 'excerpts'>> {
  // A runnable of its own, so that `getConfig()` tells this call from the agent's.
  const summarizer = RunnableLambda.from((prompt: string, inner) => model.invoke(prompt, inner)).withConfig({
    metadata: { lc_source: 'summarization' },
    tags: ['nostream'],
  });
  const whole = texts.join('\n\n');
  const windowChars = (windowTokens * whole.length) / estimateTextTokens(whole);

  async function ask(maxChars: number, halvings: number): Promise<{ read: string; said: string }> {
    const read = `${excerpts(texts, maxChars)}\n`;
    try {
      return { read, said: (await summarizer.invoke(SUMMARY_PROMPT + read, config)).text.trim() };
    } catch (error) {
      if (revision === 1 || halvings === MAX_HALVINGS || !isOverflow(error)) throw error;
      return ask(read.length / 2, halvings + 1);
    }
  }

  const { read, said } = await ask(windowChars * READ_SHARE, 0);
  if (said === '' && (isOnDemand || revision === 1)) {
    throw new Error('The model returned an empty summary, so nothing was compacted.');
  }
  const maxChars = windowChars * SUMMARY_SHARE;
  // The turn cannot go on without a compaction, and a model that gave no summary is likely to do so again.
  const bare = earlier === undefined ? texts : texts.with(0, earlier.replace(STAND_IN, ''));
  const standIn = () => STAND_IN + excerpts(bare, Math.min(maxChars, STAND_IN_CHARS));
  const isWhole = read === `${whole}\n`;
  return { summary: said === '' ? standIn() : clip(said, maxChars), ...(!isWhole && { excerpts: read }) };
}

const GAP = '\n[…]\n';
/** Less than this of a message says nothing. */
const LEAST_CHARS = 200;

/** Keeps a text's start and end. */
function clip(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const half = Math.max(0, Math.floor((maxChars - GAP.length) / 2));
  // A cut may part a surrogate pair, which some servers refuse.
  return `${text.slice(0, half)}${GAP}${text.slice(text.length - half)}`.toWellFormed();
}

/** Joins texts within a size by shortening the longest first, so that a short instruction outlasts a long result. */
export function excerpts(texts: string[], maxChars: number): string {
  let roomChars = maxChars - texts.length * 2;
  let shareChars = Infinity;
  for (const [index, { length }] of texts.toSorted((a, b) => a.length - b.length).entries()) {
    shareChars = Math.floor(roomChars / (texts.length - index));
    if (length > shareChars) break;
    roomChars -= length;
  }
  return clip(texts.map((text) => clip(text, Math.max(shareChars, LEAST_CHARS))).join('\n\n'), maxChars);
}
