import type { StructuredToolInterface } from '@langchain/core/tools';
import type { FsToolName } from 'deepagents';
import type { AgentOptions } from './options.ts';
import { createArxiv } from './papers/arxiv.ts';
import { createWeb } from './papers/web.ts';
import { CRITIC_PROMPT, GENERAL_PROMPT, READER_PROMPT } from './prompts.ts';
import { bibliographyTool, citeTool } from './tools/cite.ts';
import { extractFiguresTool } from './tools/extract-figures.ts';
import { fetchPaperTool } from './tools/fetch-paper.ts';
import { generateImageTool } from './tools/generate-image.ts';
import { proposeOutlineTool } from './tools/propose-outline.ts';
import { searchPapersTool } from './tools/search-papers.ts';

/** What one agent is told and what it carries. A narrow role gets few tools, since each schema is paid for in every call. */
export interface Role {
  name: string;
  description: string;
  prompt: string;
  tools: StructuredToolInterface[];
  fileTools: FsToolName[];
  skills: boolean;
}

const ALL_FILE_TOOLS: FsToolName[] = ['ls', 'read_file', 'write_file', 'edit_file', 'delete', 'glob', 'grep'];

export function rolesOf(options: AgentOptions): { main: Pick<Role, 'tools' | 'fileTools'>; subagents: Role[] } {
  const { parts, services, images, now, extraTools = [] } = options;
  const web = createWeb(options);
  const arxiv = createArxiv(web, services);
  const reading = [fetchPaperTool(arxiv, options), citeTool(), extractFiguresTool(arxiv, options)];
  const research = [searchPapersTool(web, arxiv, services), ...reading, proposeOutlineTool(now), bibliographyTool(now)];
  const tools = [
    ...(parts.research ? research : []),
    ...(parts.images && images ? [generateImageTool(images, options)] : []),
    ...extraTools,
  ];

  const main = { tools, fileTools: ALL_FILE_TOOLS };
  const general: Role = {
    ...main,
    name: 'general-purpose',
    description: 'Does any self-contained task of several steps, with the same tools as you.',
    prompt: GENERAL_PROMPT,
    skills: true,
  };
  const reader: Role = {
    name: 'reader',
    description: 'Reads one paper and writes checked notes to /notes/. Give it the id and the question.',
    prompt: READER_PROMPT,
    tools: reading,
    fileTools: ['read_file', 'write_file', 'grep'],
    skills: false,
  };
  const critic: Role = {
    name: 'critic',
    description: "Checks a draft against the notes and papers, and lists corrections. Give it the draft's path.",
    prompt: CRITIC_PROMPT,
    tools: [],
    fileTools: ['ls', 'read_file', 'grep'],
    skills: false,
  };
  if (!parts.subagents) return { main, subagents: [] };
  return { main, subagents: parts.research ? [general, reader, critic] : [general] };
}
