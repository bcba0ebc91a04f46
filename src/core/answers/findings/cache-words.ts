/** What a finding says of each way to lose the cache. `logAdvice` is for the user of a coding agent, who writes no requests. */
import type { CacheBreak, CacheCause } from '../../accounting/rows/views.ts';

export interface CacheWords {
  title: string;
  advice: string;
  logAdvice?: string;
}

const CAPTURE = 'Run the agent under capture, which shows the prompt and tools that a log leaves out.';

export const CAUSE_WORDS: Record<Exclude<CacheCause, 'too-short' | 'debugger'>, CacheWords> = {
  changed: {
    title: 'A change early in the request broke the cache',
    advice:
      'Keep the start of a request fixed and only append to it. Put whatever varies, such as the time, at its end.',
    logAdvice: 'Change instructions and tools between conversations, and not in the middle of a long one.',
  },
  model: {
    title: 'A change of model lost the cache',
    advice: 'Stay on one model in a conversation, and give the other to a subagent.',
    logAdvice:
      'Switch models at the start of a conversation or just after compacting it, when there is little to send.',
  },
  settings: {
    title: 'A changed setting broke the cache',
    advice: 'Keep that setting the same throughout a conversation.',
  },
  unmarked: {
    title: 'Repeated input was not marked for the cache',
    advice:
      'Put a cache breakpoint on the last block of each request, or at the end of the part that stays the same. After a step of over 20 blocks, keep one where the last request ended.',
    logAdvice: 'Check that prompt caching is on in the agent’s settings, and that no gateway strips its breakpoints.',
  },
  expired: {
    title: 'The cache probably expired',
    advice: 'Where such pauses are usual, ask the provider for its longer cache lifetime.',
    logAdvice:
      'Compact or clear a long conversation before a pause, since the next call pays for all of it again. A slow command is such a pause too.',
  },
  unexplained: {
    title: 'The cache missed for no visible reason',
    advice:
      'A hit is never guaranteed. Send OpenAI a stable prompt_cache_key, give Gemini an explicit cache, and pin a gateway to one provider.',
  },
};

export const CHANGE_WORDS: Partial<Record<NonNullable<CacheBreak['change']>, CacheWords>> = {
  clock: {
    title: 'A change early in the request broke the cache',
    advice: 'Put the time at the end of the request, or round it to the day, so that the start stays the same.',
  },
  window: {
    title: 'Dropping the oldest messages broke the cache',
    advice:
      'A window that slides in every call is never cached. Let the history grow, and then drop or summarize a large part at once.',
    logAdvice: 'Compact the conversation before the agent has to drop its oldest messages.',
  },
  result: {
    title: 'Rewriting earlier results broke the cache',
    advice: 'Shorten a result before it is first sent, or clear many old ones at once and seldom.',
    logAdvice: 'Compact the conversation before the agent has to clear its old results.',
  },
  tools: {
    title: 'A change of tools broke the cache',
    advice: 'Offer the same tools in the same order in every call of a conversation.',
    logAdvice: 'Turn tools and servers on or off between conversations, and not in the middle of a long one.',
  },
  reasoning: {
    title: 'Dropped reasoning probably broke the cache',
    advice:
      'What follows the last turn’s reasoning is paid for again when that is dropped. Use a model or setting that keeps it, or less reasoning.',
    logAdvice:
      'What follows the last turn’s reasoning is paid for again when that is dropped. Turn thinking off for a run of short prompts, or give them as one.',
  },
  unseen: {
    title: 'An unseen change probably broke the cache',
    advice: CAPTURE,
    logAdvice: `A restart, a clock in the prompt, another mode or newly loaded tools can each do this. ${CAPTURE}`,
  },
};
