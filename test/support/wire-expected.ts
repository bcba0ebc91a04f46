import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { usage } from './bodies.ts';

const converse = { api: 'bedrock-converse', model: 'us.anthropic.claude-sonnet-5', status: 200 };

/** The wire corpus's reference reader knew neither Converse nor the shell tool. These values are from the raw files. */
export function wireExpectations(dir: string) {
  const files = JSON.parse(readFileSync(join(dir, 'expected.json'), 'utf8'));
  files['langchain-dialect-bedrock.yaml.gz'].calls = [
    {
      ...converse,
      usage: usage(446, 55),
      text: '',
      toolCalls: [{ name: 'get_weather', arguments: { location: 'San Francisco, CA' } }],
    },
    {
      ...converse,
      usage: usage(512, 25),
      text: 'The weather in San Francisco, CA is currently sunny! ☀️',
      toolCalls: [],
    },
  ];
  files['responses-stream-previous-id-shell.yaml'].calls[0].toolCalls = [
    { name: 'shell', arguments: { commands: [], max_output_length: null, timeout_ms: null } },
  ];
  return files;
}
