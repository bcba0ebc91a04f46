/** The changes as a query or an MCP tool takes them. It is apart from their type, so that the command line loads no zod. */
import { z } from 'zod';

const tokens = z.int().min(1).optional();

export const changesShape = {
  model: z.string().trim().min(1).max(256).optional().describe('Send every call to this model.'),
  cache: z.enum(['best', 'none']).optional().describe('The best cache marks and a stable prefix, or no cache.'),
  dropUnusedTools: z.boolean().optional().describe('Leave out the schemas of the tools that were never called.'),
  capResults: tokens.describe("Cut each tool's result to this many tokens."),
  compactAt: tokens.describe('Summarize the history whenever a request would pass this many tokens.'),
  dropRepeats: z.boolean().optional().describe('Leave out second copies, repeated requests and looping tool calls.'),
};
