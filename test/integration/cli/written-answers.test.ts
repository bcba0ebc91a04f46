/** The official clients take what the writers write, and hand back what the provider needs. */
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import Anthropic from '@anthropic-ai/sdk';
import * as aws from '@aws-sdk/client-bedrock-runtime';
import { GoogleGenAI } from '@google/genai';
import { ChatAnthropic } from '@langchain/anthropic';
import { ChatOpenAI } from '@langchain/openai';
import OpenAI from 'openai';
import { writeAnswer } from '../../../src/core/calls/writers/write-answer.ts';
import { ANSWERED, answered, KEPT } from '../../support/written-answers.ts';

const [TEXT, ARGS] = ['It is gate “47B”.\n', { gate: '47B', é: [1] }];
const OWN = {
  'openai-chat': 'chat',
  'openai-responses': 'responses',
  'anthropic-messages': 'anthropic',
  'bedrock-converse': 'converse',
  'gemini-interactions': 'interactions',
  gemini: 'gemini',
};
const messages = [{ role: 'user', content: 'Which gate?' }];

/** Each gives the text, the tool call's arguments, and the message that a program would send back. */
function clientsOf(baseURL: string) {
  const options = { baseURL, apiKey: 'invented', maxRetries: 0 };
  const [openai, anthropic] = [new OpenAI(options), new Anthropic(options)];
  const google = new GoogleGenAI({ apiKey: 'invented', httpOptions: { baseUrl: baseURL } });
  const bedrock = new aws.BedrockRuntimeClient({
    endpoint: baseURL,
    region: 'us-east-1',
    defaultsMode: 'standard',
    credentials: { accessKeyId: 'invented', secretAccessKey: 'invented' },
    // Its own handler speaks only HTTP/2.
    requestHandler: {
      async handle({ path, method, body }) {
        const got = await fetch(baseURL + path, { method, body });
        return {
          response: {
            statusCode: got.status,
            headers: Object.fromEntries(got.headers),
            body: Readable.fromWeb(got.body),
          },
        };
      },
    },
  });
  const langchain = (model) => async (stream) => {
    const chunks = stream ? await Array.fromAsync(await model.stream('Hi')) : [await model.invoke('Hi')];
    const message = chunks.reduce((all, chunk) => all.concat(chunk));
    return [message.text, message.tool_calls[0].args, message];
  };
  const viaOpenAi = { model: 'gpt-5', apiKey: 'invented', maxRetries: 0, configuration: { baseURL } };
  return {
    async 'openai chat'(stream) {
      const [{ completions }, body] = [openai.chat, { model: 'm', messages }];
      const { choices } = await (stream ? completions.stream(body).finalChatCompletion() : completions.create(body));
      const [{ message }] = choices;
      return [message.content, JSON.parse(message.tool_calls[0].function.arguments), message];
    },
    async 'openai responses'(stream) {
      const body = { model: 'm', input: 'Hi' };
      const { output, output_text } = await (stream
        ? openai.responses.stream(body).finalResponse()
        : openai.responses.create(body));
      return [output_text, JSON.parse(output.at(-1).arguments), output];
    },
    async anthropic(stream) {
      const body = { model: 'm', max_tokens: 9, messages };
      const { content } = await (stream
        ? anthropic.messages.stream(body).finalMessage()
        : anthropic.messages.create(body));
      return [content.at(-2).text, content.at(-1).input, content];
    },
    async gemini(stream) {
      const body = { model: 'gemini-3-pro', contents: 'Hi' };
      const [answer] = stream
        ? await Array.fromAsync(await google.models.generateContentStream(body))
        : [await google.models.generateContent(body)];
      const { parts } = answer.candidates[0].content;
      return [parts.at(-2).text, answer.functionCalls[0].args, parts];
    },
    async 'gemini interactions'(stream) {
      const answer = await google.interactions.create({ model: 'gemini-3-pro', input: 'Hi', stream });
      if (!stream)
        return [answer.output_text ?? answer.steps.at(-2).content[0].text, answer.steps.at(-1).arguments, answer.steps];
      const deltas = (await Array.fromAsync(answer)).flatMap(({ delta }) => delta ?? []);
      return [deltas.at(-2).text, JSON.parse(deltas.at(-1).arguments), deltas];
    },
    async 'bedrock converse'(stream) {
      const body = { modelId: 'm', messages: [{ role: 'user', content: [{ text: 'Hi' }] }] };
      const answer = await bedrock.send(stream ? new aws.ConverseStreamCommand(body) : new aws.ConverseCommand(body));
      const blocks = stream
        ? (await Array.fromAsync(answer.stream)).flatMap((event) => event.contentBlockDelta?.delta ?? [])
        : answer.output.message.content;
      const { input } = blocks.at(-1).toolUse;
      return [blocks.at(-2).text, stream ? JSON.parse(input) : input, blocks];
    },
    async 'bedrock invoke'(stream) {
      const body = { modelId: 'claude', body: JSON.stringify({ anthropic_version: '1', messages }) };
      if (!stream) {
        const { content } = JSON.parse((await bedrock.send(new aws.InvokeModelCommand(body))).body.transformToString());
        return [content.at(-2).text, content.at(-1).input, content];
      }
      const events = await Array.fromAsync(
        (await bedrock.send(new aws.InvokeModelWithResponseStreamCommand(body))).body,
      );
      const deltas = events.flatMap(({ chunk }) => JSON.parse(Buffer.from(chunk.bytes).toString()).delta ?? []);
      return [deltas.at(-3).text, JSON.parse(deltas.at(-2).partial_json), deltas];
    },
    'LangChain over chat': langchain(new ChatOpenAI({ ...viaOpenAi, model: 'm' })),
    'LangChain over responses': langchain(new ChatOpenAI({ ...viaOpenAi, useResponsesApi: true })),
    'LangChain over anthropic': langchain(
      new ChatAnthropic({ model: 'claude-sonnet-4-5', apiKey: 'invented', maxRetries: 0, anthropicApiUrl: baseURL }),
    ),
  };
}

describe('a written answer, in the official clients', () => {
  let isByHand = false;
  let clients;
  const server = http.createServer((request, response) => void reply(request, response));
  async function reply(request, response) {
    const [url, body] = [`http://provider.example${request.url}`, await json(request)];
    const own = ANSWERED[OWN[answered(url, body).request.api]][1];
    const answer = { text: TEXT, toolCalls: [{ id: isByHand ? '' : 'own', name: 'board', arguments: ARGS }] };
    const written = writeAnswer(answer, answered(url, body, isByHand ? undefined : own));
    response.writeHead(200, written.headers.flat()).end(written.body);
  }
  before(async () => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    clients = clientsOf(`http://127.0.0.1:${server.address().port}`);
  });
  after(() => server.close().closeAllConnections());

  for (const name of Object.keys(clientsOf('http://127.0.0.1'))) {
    it(`reaches ${name}, changed or by hand, streamed or not`, async () => {
      for (isByHand of [false, true]) {
        for (const stream of [false, true]) {
          const [text, args, sentBack] = await clients[name](stream);
          assert.deepEqual([text, args], [TEXT, ARGS]);
          const kept = name === 'LangChain over chat' ? KEPT.THOUGHT : KEPT.SIGNATURE;
          assert.equal(JSON.stringify(sentBack).includes(kept), !isByHand, `${stream}`);
        }
      }
    });
  }
});
