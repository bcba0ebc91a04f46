/**
 * One loopback TLS server that stands in for OpenAI, Azure, Anthropic, Google and Bedrock, and keeps what it was sent.
 * Its answers are scripted. Like Bedrock, it refuses a request whose signature does not verify.
 */
import { createHash, createHmac } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import http2 from 'node:http2';
import { connect } from 'node:net';
import { buffer } from 'node:stream/consumers';
import tls from 'node:tls';
import { EventStreamCodec } from '@smithy/eventstream-codec';
import { startScriptedModel } from '../../fixtures/scripted-model/index.ts';
import { makeCertificates } from './company-network.ts';

export const ANSWER = 'Hello, wörld.';
export const KEYS = {
  OPENAI_API_KEY: 'sk-PLANTED-1',
  AZURE_OPENAI_API_KEY: 'az-PLANTED-2',
  ANTHROPIC_API_KEY: 'sk-PLANTED-3',
  GEMINI_API_KEY: 'AI-PLANTED-4',
  AWS_ACCESS_KEY_ID: 'AKIA0PLANTED5',
  AWS_SECRET_ACCESS_KEY: 'aws-PLANTED-6',
  AWS_SESSION_TOKEN: 'aws-PLANTED-7',
  AWS_EC2_METADATA_DISABLED: 'true',
  METADATA_SERVER_DETECTION: 'none',
};
/** What a client sends differently on every run. Each is of a fixed length. */
const VARYING =
  /(?<=Signature=)\w{64}|(?<=x-amz-date: )\w{16}|(?<=amz-sdk-invocation-id: )[\w-]{36}|(?<=Credential=\w+\/)\d{8}/gi;

const sha256 = (data) => createHash('sha256').update(data).digest('hex');
const hmac = (key, data) => createHmac('sha256', key).update(data).digest();

/** Signature Version 4, worked out from the request as it arrived. */
function isSigned({ method, url, headers }, body) {
  const [, scope = '', names = '', signature] =
    /Credential=\w+\/(\S+), SignedHeaders=(\S+), Signature=(\w+)/.exec(headers.authorization) ?? [];
  const lines = names.split(';').map((name) => `${name}:${headers[name]}\n`);
  const path = url.split('/').map(encodeURIComponent).join('/');
  const canonical = [method, path, '', lines.join(''), names, sha256(body)].join('\n');
  const key = scope.split('/').reduce(hmac, `AWS4${KEYS.AWS_SECRET_ACCESS_KEY}`);
  const signed = ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope, sha256(canonical)].join('\n');
  return hmac(key, signed).toString('hex') === signature;
}

function answerAsBedrock(request, body, response) {
  const json = { 'content-type': 'application/json' };
  if (!isSigned(request, body)) {
    const refusal = { ...json, 'x-amzn-errortype': 'InvalidSignatureException' };
    return response.writeHead(403, refusal).end('{"message":"The request signature does not match."}');
  }
  const usage = { inputTokens: 1000, outputTokens: 100, totalTokens: 1100 };
  if (request.url.endsWith('/converse')) {
    const output = { message: { role: 'assistant', content: [{ text: ANSWER }] } };
    return response.writeHead(200, json).end(JSON.stringify({ output, stopReason: 'end_turn', usage }));
  }
  const codec = new EventStreamCodec((bytes) => Buffer.from(bytes).toString(), Buffer.from.bind(Buffer));
  response.writeHead(200, { 'content-type': 'application/vnd.amazon.eventstream' });
  for (const [name, payload] of Object.entries({
    messageStart: { role: 'assistant' },
    contentBlockDelta: { contentBlockIndex: 0, delta: { text: ANSWER } },
    contentBlockStop: { contentBlockIndex: 0 },
    messageStop: { stopReason: 'end_turn' },
    metadata: { usage },
  })) {
    const fields = Object.entries({ ':event-type': name, ':message-type': 'event' });
    const headers = Object.fromEntries(fields.map(([field, value]) => [field, { type: 'string', value }]));
    response.write(codec.encode({ headers, body: Buffer.from(JSON.stringify(payload)) }));
  }
  response.end();
}

function answerAsGemini(request, response) {
  const candidates = [{ content: { role: 'model', parts: [{ text: ANSWER }] }, finishReason: 'STOP' }];
  const json = JSON.stringify({ candidates, usageMetadata: { promptTokenCount: 1000, candidatesTokenCount: 100 } });
  const isStream = request.url.includes('alt=sse');
  response.writeHead(200, { 'content-type': isStream ? 'text/event-stream' : 'application/json' });
  response.end(isStream ? `data: ${json}\r\n\r\n` : json);
}

/** `handle` answers the paths under `/own`. Without `protocols`, it speaks HTTP/2 to whoever offers that. */
export async function startProviderServer({ protocols = ['h2', 'http/1.1'], handle } = {}) {
  const model = await startScriptedModel(() => ({ text: ANSWER }));
  const { caFile, key, cert } = makeCertificates();
  const sockets = new Set();
  let received = [];

  async function answer(request, response) {
    const { method, url, rawHeaders } = request;
    if (url.startsWith('/own')) return handle(request, response);
    const body = await buffer(request);
    if (request.httpVersion === '2.0') {
      const lines = rawHeaders.map((text, index) => text + (index % 2 ? '\r\n' : ': '));
      received.push(Buffer.from(`HTTP/2\r\n${lines.join('')}\r\n`), body);
    }
    if (url.startsWith('/model/')) return answerAsBedrock(request, body, response);
    if (/generateContent/i.test(url)) return answerAsGemini(request, response);
    const path = url.replace(/^\/openai\/deployments\/[^/]+/, '/v1').split('?')[0];
    const version = request.headers['anthropic-version'];
    const headers = { 'content-type': 'application/json', ...(version && { 'anthropic-version': version }) };
    const [scripted] = await once(http.request(model.origin + path, { method, headers }).end(body), 'response');
    scripted.pipe(response.writeHead(scripted.statusCode, { 'content-type': scripted.headers['content-type'] }));
  }

  async function listen(server) {
    server.on('connection', (socket) => sockets.add(socket.on('error', () => {})));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return server.address().port;
  }
  const serve = (request, response) => void answer(request, response).catch(() => response.destroy());
  const [plain, plain2] = [http.createServer(serve), http2.createServer(serve)];
  const ports = { plain: await listen(plain), h2: await listen(plain2) };
  const secure = tls.createServer({ key, cert, ALPNProtocols: protocols }, (socket) => {
    const isHttp2 = socket.alpnProtocol === 'h2';
    const onward = connect({ port: isHttp2 ? ports.h2 : ports.plain, host: '127.0.0.1', noDelay: true });
    server.connections++;
    if (!isHttp2) socket.on('data', (bytes) => received.push(bytes));
    socket.on('error', () => onward.destroy()).setNoDelay();
    sockets.add(onward.on('error', () => socket.destroy()));
    socket.pipe(onward).pipe(socket);
  });
  const port = await listen(secure);

  const server = {
    caFile,
    identity: { key, cert },
    port,
    origin: `https://127.0.0.1:${port}`,
    plain,
    plainOrigin: `http://127.0.0.1:${ports.plain}`,
    connections: 0,
    /** What came inside TLS since the last time: the very bytes of HTTP/1.1, and the headers and body of HTTP/2. */
    takeReceived() {
      const text = Buffer.concat(received).toString('latin1');
      received = [];
      return text.replace(VARYING, (value) => '.'.repeat(value.length));
    },
    async close() {
      for (const socket of sockets) socket.destroy();
      await Promise.all([model.close(), ...[secure, plain, plain2].map((each) => once(each.close(), 'close'))]);
    },
  };
  return server;
}
