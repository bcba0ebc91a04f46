import { ToolMessage } from '@langchain/core/messages';
import { type StructuredToolInterface, type ToolRuntime, tool } from '@langchain/core/tools';
import { Command } from '@langchain/langgraph';
import type { z } from 'zod';
import { type WorkspaceUpdate, workspaceOf } from '../channels.ts';
import type { Workspace } from '../state.ts';

/** What the model is told, and what changes in the state. */
export type Outcome = WorkspaceUpdate & { text: string };

export interface ToolContext extends Workspace {
  signal?: AbortSignal;
}

/** A tool over the shared state. It fails by throwing, and the model reads the message. */
export function defineTool<Schema extends z.ZodObject>(
  fields: { name: string; description: string; schema: Schema },
  run: (args: z.output<Schema>, context: ToolContext) => Outcome | Promise<Outcome>,
): StructuredToolInterface {
  const schema: z.ZodObject = fields.schema;
  return tool(
    async (args, runtime: ToolRuntime) => {
      const context = { ...workspaceOf(runtime.state), signal: runtime.signal };
      const { text, ...update } = await run(args as z.output<Schema>, context);
      // A cut through an emoji leaves half a character, which providers refuse.
      const content = text.toWellFormed();
      const result = new ToolMessage({ name: fields.name, tool_call_id: runtime.toolCallId, content });
      return new Command({ update: { ...update, messages: [result] } });
    },
    { ...fields, schema },
  );
}

export function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length).trimEnd()}…` : text;
}
