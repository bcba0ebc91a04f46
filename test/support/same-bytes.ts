/** Runs a program twice against the provider server, by itself and under `capture --transparent`, and compares. */
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { execa } from 'execa';
import { runCli } from './cli.ts';
import { scrubbedEnv, tempDir } from './home.ts';
import { ANSWER, KEYS } from './provider-server.ts';

export const ENDPOINT_CLIENTS = join(import.meta.dirname, 'endpoint-clients.mjs');
/** The APIs of the calls that each language's program makes, in order. */
export const CLIENT_APIS = ['openai-chat', 'openai-chat', 'anthropic-messages', 'gemini', 'bedrock-converse'].flatMap(
  (api) => [api, api],
);

export function trusting({ caFile }) {
  return { NODE_EXTRA_CA_CERTS: caFile, SSL_CERT_FILE: caFile, REQUESTS_CA_BUNDLE: caFile, CURL_CA_BUNDLE: caFile };
}

export function filesUnder(folder) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
  return entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
}

/** Gives the bytes that the server got, which were the same both times. */
export async function checkSameBytes(server, [program, ...args], apis, { env: more = {}, host = '127.0.0.1' } = {}) {
  const disk = tempDir('disk');
  const env = { ...KEYS, ...trusting(server), ...more, TMPDIR: disk, HOME: disk, NODE_COMPILE_CACHE: undefined };
  server.takeReceived();
  const direct = await execa(program, args, { env: scrubbedEnv(undefined, env), extendEnv: false });
  assert.deepEqual(direct.stdout.split('\n'), Array(apis.length).fill(ANSWER));
  const sent = server.takeReceived();

  const [home, out] = [join(disk, 'home'), join(disk, 'run.xray')];
  const flags = ['--transparent', '--host', host, '--out', out];
  const captured = await runCli(['capture', ...flags, '--', program, ...args], { env, home });
  assert.deepEqual([captured.code, captured.stdout], [0, `${direct.stdout}\n`], captured.stderr);
  assert.equal(server.takeReceived(), sent);

  const { calls } = JSON.parse((await runCli(['inspect', '--json', out])).stdout);
  assert.deepEqual(
    calls.map(({ api, text, problems }) => [api, text, problems]),
    apis.map((api) => [api, ANSWER, []]),
  );
  const [{ id }] = JSON.parse((await runCli(['sessions', '--json'], { home })).stdout);
  const stored = (await runCli(['export', id, '--format', 'har'], { home })).stdout;
  const kept = [stored, gunzipSync(readFileSync(out)), ...filesUnder(disk).map((file) => readFileSync(file))];
  for (const content of [...kept, captured.stderr]) assert.doesNotMatch(String(content), /PLANTED|PRIVATE KEY/);
  return sent;
}
