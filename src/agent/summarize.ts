/** A conversation is summarized because it is too long, so the summarizer's own request and answer must be made to fit. */
import { type RunnableConfig, RunnableLambda } from '@langchain/core/runnables';
import { clip, excerpts } from './excerpts.ts';
import type { AgentOptions } from './options.ts';
import { SUMMARY_PROMPT } from './prompts.ts';
import type { CompactionRecord } from './read-compaction.ts';
import { isOverflow } from './refusals.ts';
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
