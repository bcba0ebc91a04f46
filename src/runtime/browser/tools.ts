/** The browser as LangChain tools. A screenshot stays out of graph state: its message names it, and each request gets it. */
import { type BaseMessage, ToolMessage } from '@langchain/core/messages';
import { type StructuredToolInterface, type ToolRunnableConfig, tool } from '@langchain/core/tools';
import type { z } from 'zod';
import type { BlobReader, BlobRef } from '../../core/log/events.ts';
import { isRecord } from '../../core/log/json-scan.ts';
import { BROWSER_TOOLS, type BrowserCall, REVISED_DESCRIPTIONS } from './schemas.ts';

export interface ToolAnswer {
  text: string;
  isError: boolean;
  image?: BlobRef;
}

export function browserTools(
  revision: number,
  answer: (call: BrowserCall, toolCallId: string) => Promise<ToolAnswer>,
): StructuredToolInterface[] {
  const revised = revision >= 2 ? REVISED_DESCRIPTIONS : {};
  return Object.entries(BROWSER_TOOLS).map(([name, { description, schema }]) =>
    tool(
      async (args, config: ToolRunnableConfig) => {
        const id = config.toolCall?.id ?? '';
        const { text, isError, image } = await answer({ tool: name, args } as BrowserCall, id);
        const artifact = image && { screenshot: image.hash };
        return new ToolMessage({
          name,
          tool_call_id: id,
          content: text,
          status: isError ? 'error' : 'success',
          artifact,
        });
      },
      { name, description: revised[name] ?? description, schema: schema as z.ZodObject },
    ),
  );
}

export function withScreenshots(messages: BaseMessage[], readBlob: BlobReader): BaseMessage[] {
  return messages.map((message) => {
    if (!ToolMessage.isInstance(message)) return message;
    const artifact: unknown = message.artifact;
    if (!isRecord(artifact) || typeof artifact.screenshot !== 'string') return message;
    const { id, name, tool_call_id, status, text } = message;
    const data = Buffer.from(readBlob(artifact.screenshot)).toString('base64');
    const content = [
      { type: 'text', text },
      { type: 'image', mimeType: 'image/jpeg', data },
    ];
    return new ToolMessage({ id, name, tool_call_id, status, content });
  });
}
