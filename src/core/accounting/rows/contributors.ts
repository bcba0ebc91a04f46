/**
 * Says who wrote each stretch of a system prompt, from the words that our agent, Deep Agents and LangChain open their
 * sections with. Middleware usually adds a block of its own, but a client may join the blocks, so sections are also
 * looked for inside one. What nobody else claims is the user's.
 */
import type { SessionIndex } from '../../session/session-index.ts';
import { CONTRIBUTORS, type Contributor } from './views.ts';

export interface Section {
  contributor: Contributor;
  opens: string;
  /** Its last words, where other text may follow in the same block. */
  closes?: string;
}

/** Our agent's, in the logs that do not state them. These are part of the format: never change one. */
const UNSTATED_SECTIONS: Section[] = [
  { contributor: 'base', opens: 'You are a research agent. You work for one user, in their ed' },
  { contributor: 'research', opens: '## Research\n- search_papers finds papers; a result is only a' },
  { contributor: 'base', opens: 'You are a subagent, given one task by a research agent. Do i' },
  { contributor: 'base', opens: 'You are a reader. You are given one paper and a question, an' },
  { contributor: 'base', opens: 'You are a critic. You check a draft against its evidence bef' },
  { contributor: 'files', opens: '## Filesystem\nYour files last for this session, and the user' },
  { contributor: 'subagents', opens: '## Subagents\nThe task tool starts a subagent with an empty c' },
];

/** Opens a stretch or a summary whose own first words were struck. */
export const struckTag = (band: Contributor | 'summary'): string => `[struck: ${band}]`;

const LIBRARY_SECTIONS: Section[] = [
  ...CONTRIBUTORS.map((contributor) => ({ contributor, opens: struckTag(contributor) })),
  { contributor: 'base', opens: 'You are a Deep Agent, an AI assistant', closes: "what you've done and what's next." },
  { contributor: 'base', opens: 'You are a deep agent, an AI assistant', closes: "what you've done and what's next." },
  { contributor: 'base', opens: 'In order to complete the objective that the user', closes: 'standard tools.' },
  { contributor: 'base', opens: '<use_parallel_tool_calls>' },
  { contributor: 'base', opens: '## Codex-Specific Behavior' },
  { contributor: 'planning', opens: '## `write_todos`', closes: 'not confirmation that the work is done.' },
  { contributor: 'files', opens: '## Following Conventions\n\n- Read files before editing' },
  { contributor: 'files', opens: '## Filesystem Tools' },
  { contributor: 'files', opens: '## Execute Tool `execute`', closes: '(returns output and exit code)' },
  { contributor: 'subagents', opens: '## `task` (subagent spawner)' },
  { contributor: 'subagents', opens: '## Async subagents' },
  { contributor: 'skills', opens: '## Skills System', closes: 'check if a skill exists for the task!' },
  { contributor: 'memory', opens: '<agent_memory>', closes: '</memory_guidelines>' },
];

const SUMMARY_OPENINGS = [
  'You are in the middle of a conversation that has been summarized',
  'Here is a summary of the conversation to date',
  'This session is being continued from a previous conversation',
  struckTag('summary'),
];

/** The sections that the agent last stated before an event. A contributor that this release does not know is left out. */
export function statedSections(index: SessionIndex, beforeSeq: number): Section[] | undefined {
  const stated = index.eventsOf('graph.topology').findLast(({ seq, topology }) => seq < beforeSeq && topology.sections);
  return stated?.topology.sections?.filter(isKnown);
}

function isKnown(section: { contributor: string; opens: string }): section is Section {
  return CONTRIBUTORS.some((name) => name === section.contributor);
}

export interface Stretch {
  contributor: Contributor;
  text: string;
}

/** The stretches join to the block, and none is only white space unless the block is. */
export function splitByContributor(block: string, own = UNSTATED_SECTIONS): Stretch[] {
  const stretches: Stretch[] = [];
  let taken = 0;
  const take = (contributor: Contributor, end: number) => {
    const text = block.slice(taken, end);
    const last = stretches.at(-1);
    if (last && (last.contributor === contributor || text.trim() === '')) last.text += text;
    else if (text.trim() !== '' || end === block.length) stretches.push({ contributor, text });
    else return;
    taken = end;
  };

  const found = [...own, ...LIBRARY_SECTIONS]
    .map((section) => ({ ...section, start: block.indexOf(section.opens) }))
    .filter(({ start }) => start >= 0)
    .sort((a, b) => a.start - b.start);
  for (const [position, { contributor, start, closes }] of found.entries()) {
    // A memory file or a skill's description may quote another section's heading.
    if (start < taken) continue;
    take('instructions', start);
    const closedAt = closes ? block.indexOf(closes, start) : -1;
    take(
      contributor,
      closes && closedAt >= 0 ? closedAt + closes.length : (found[position + 1]?.start ?? block.length),
    );
  }
  take('instructions', block.length);
  return stretches;
}

/** Whether a user message is a harness's summary of the messages that it replaced. */
export function isSummary(text: string): boolean {
  return SUMMARY_OPENINGS.some((opening) => text.startsWith(opening));
}
