/** The official MCP client, connected to a server that it starts. */
import assert from 'node:assert/strict';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport, type StdioServerParameters } from '@modelcontextprotocol/sdk/client/stdio.js';

export async function connectMcp(server: StdioServerParameters) {
  const client = new Client({ name: 'tests', version: '1' });
  const transport = new StdioClientTransport({ stderr: 'pipe', ...server });
  /** What it wrote to stderr, and whatever on stdout was no message of the protocol. */
  const noise: string[] = [];
  transport.stderr.on('data', (text) => noise.push(String(text)));
  // oxlint-disable-next-line unicorn/prefer-add-event-listener -- it is no event target
  client.onerror = (error) => noise.push(error.message);
  await client.connect(transport);

  /** The text of an answer or of a refusal. */
  async function textOf(name: string, args: object = {}) {
    const { content, isError = false, structuredContent } = await client.callTool({ name, arguments: { ...args } });
    return { text: content[0].text as string, isError, structuredContent };
  }

  async function ask(name: string, args: object = {}) {
    const { text, isError, structuredContent } = await textOf(name, args);
    assert.ok(!isError, text);
    assert.deepEqual(JSON.parse(text), structuredContent);
    return JSON.parse(text);
  }

  /** Follows `nextPage`, and joins the lists. */
  async function askAll(name: string, args: object = {}) {
    const whole = await ask(name, args);
    for (let page = whole.nextPage; page; ) {
      const more = await ask(name, { ...args, page });
      for (const [key, items] of Object.entries(more))
        if (Array.isArray(items)) whole[key] = [...(whole[key] ?? []), ...items];
      page = more.nextPage;
    }
    return whole;
  }

  async function refusalOf(name: string, args: object = {}): Promise<string> {
    const { text, isError } = await textOf(name, args);
    assert.ok(isError, text);
    return text;
  }

  return { client, noise, textOf, ask, askAll, refusalOf, close: () => client.close() };
}
