/** A program that uses the three official SDKs, streamed and not, and prints what they give it. */
import Anthropic from '@anthropic-ai/sdk';
import { GoogleGenAI } from '@google/genai';
import OpenAI from 'openai';

// Without these the SDKs would call their real hosts.
for (const name of ['OPENAI_BASE_URL', 'ANTHROPIC_BASE_URL', 'GOOGLE_GEMINI_BASE_URL']) {
  if (!process.env[name]?.startsWith('http://127.0.0.1:')) throw new Error(`${name} must be on loopback.`);
}

const [openai, anthropic, gemini] = [new OpenAI(), new Anthropic(), new GoogleGenAI({})];
const prompt = process.argv[2] ?? 'Say hello.';
const messages = [{ role: 'user', content: prompt }];
const chat = { model: 'gpt-4o', messages };
const responses = { model: 'gpt-4o', input: prompt };
const claude = { model: 'claude-haiku-4-5', max_tokens: 99, messages };
const contents = { model: 'gemini-2.5-flash', contents: prompt };
const withUsage = { stream: true, stream_options: { include_usage: true } };

const results = [
  await openai.chat.completions.create(chat),
  await Array.fromAsync(await openai.chat.completions.create({ ...chat, ...withUsage })),
  await openai.responses.create(responses),
  await Array.fromAsync(await openai.responses.create({ ...responses, stream: true })),
  await anthropic.messages.create(claude),
  await anthropic.messages.stream(claude).finalMessage(),
  await gemini.models.generateContent(contents),
  await Array.fromAsync(await gemini.models.generateContentStream(contents)),
];
// Ids and times differ from run to run.
const VARYING = new Set(['id', 'item_id', 'created', 'created_at', 'completed_at', 'sdkHttpResponse']);
console.log(JSON.stringify(results, (key, value) => (VARYING.has(key) ? undefined : value)));
