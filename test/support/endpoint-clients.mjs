// A program with its endpoints in code. It calls each official client, streamed and not, and prints what it is told.
// It is JavaScript, so that Node 20 can run it too.
import Anthropic from '@anthropic-ai/sdk';
import { BedrockRuntimeClient, ConverseCommand, ConverseStreamCommand } from '@aws-sdk/client-bedrock-runtime';
import { GoogleGenAI } from '@google/genai';
import OpenAI, { AzureOpenAI } from 'openai';

const endpoint = process.argv[2];
const messages = [{ role: 'user', content: 'Say héllo.' }];

async function printStream(stream, textOf) {
  let text = '';
  for await (const event of await stream) text += textOf(event) ?? '';
  console.log(text);
}

const azure = new AzureOpenAI({ endpoint, apiVersion: '2024-10-21' });
for (const { chat } of [new OpenAI({ baseURL: `${endpoint}/v1` }), azure]) {
  const request = { model: 'gpt-4o', messages };
  const streamed = { ...request, stream: true, stream_options: { include_usage: true } };
  console.log((await chat.completions.create(request)).choices[0].message.content);
  await printStream(chat.completions.create(streamed), (chunk) => chunk.choices[0]?.delta.content);
}

const anthropic = new Anthropic({ baseURL: endpoint });
const claude = { model: 'claude-haiku-4-5', max_tokens: 99, messages };
console.log((await anthropic.messages.create(claude)).content[0].text);
await printStream(anthropic.messages.stream(claude), (event) => event.delta?.text);

const { models } = new GoogleGenAI({ httpOptions: { baseUrl: endpoint } });
const gemini = { model: 'gemini-2.5-flash', contents: 'Say héllo.' };
console.log((await models.generateContent(gemini)).text);
await printStream(models.generateContentStream(gemini), (chunk) => chunk.text);

const bedrock = new BedrockRuntimeClient({ endpoint, region: 'us-east-1' });
const converse = {
  modelId: 'us.amazon.nova-lite-v1:0',
  messages: [{ role: 'user', content: [{ text: 'Say héllo.' }] }],
};
console.log((await bedrock.send(new ConverseCommand(converse))).output.message.content[0].text);
const { stream } = await bedrock.send(new ConverseStreamCommand(converse));
await printStream(stream, (event) => event.contentBlockDelta?.delta.text);
