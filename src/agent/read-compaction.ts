import { SUMMARY_PROMPT } from './prompts.ts';
import type { Compaction, StateFile } from './state.ts';

/** The state's `_summarizationEvent`: Deep Agents' own fields, less the message, and what it takes to explain them. */
export interface CompactionRecord {
  cutoffIndex: number;
  filePath: string;
  summary: string;
  /** What the summarizer read, where the whole archive was too long for it. */
  excerpts?: string;
  summarizedMessages: number;
  keptMessages: number;
}

interface CompactionUpdate {
  _summarizationEvent?: CompactionRecord;
  files?: Record<string, StateFile | null>;
}

/** Reads a compaction from one node's state update. Any other update gives undefined. */
export function readCompaction(update: unknown): Compaction | undefined {
  // A node that wrote more than once is streamed as a list.
  if (Array.isArray(update)) return readCompaction(Object.assign({}, ...(update as unknown[])));
  const { _summarizationEvent: record, files } = (update ?? {}) as CompactionUpdate;
  const archive = record && files?.[record.filePath];
  if (!archive || typeof record.summary !== 'string') return undefined;
  const { summary, summarizedMessages, keptMessages, cutoffIndex, filePath: archivePath } = record;
  const given = SUMMARY_PROMPT + (record.excerpts ?? archive.content);
  return { given, summary, archivePath, summarizedMessages, keptMessages, cutoffIndex };
}
