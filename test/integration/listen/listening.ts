import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { parseEnv } from 'node:util';
import { spawnCli } from '../../support/cli.ts';
import { tempDir } from '../../support/home.ts';

/** Call inside a `describe`. Gives a function that starts `listen`, which is stopped after the test. */
export function useListen() {
  const started = [];
  afterEach(() => Promise.all(started.splice(0).map((cli) => cli.stop('SIGKILL'))));
  return async (args = [], { home = tempDir('home'), ...options } = {}) => {
    const cli = spawnCli(['listen', ...args], { home, ...options });
    started.push(cli);
    const { input: printed } = await cli.waitFor(/^OTEL_EXPORTER_OTLP_PROTOCOL=.*\n/m);
    const stop = (signal?: NodeJS.Signals) => cli.stop(signal);
    const waitFor = (pattern) => cli.waitFor(pattern);
    const variables = parseEnv(printed);
    const post = (body, path = '/v1/traces', headers = {}) =>
      fetch(variables.OTEL_EXPORTER_OTLP_ENDPOINT + path, {
        method: 'POST',
        headers: { 'content-type': 'application/json', ...headers },
        body: body instanceof Uint8Array || typeof body === 'string' ? body : JSON.stringify(body),
      });
    return { stop, waitFor, home, printed, variables, post };
  };
}

/** Not by `fetch`, which lets nobody set `Host`. */
export function ask(baseUrl, headers = {}, content = 'Hi') {
  const body = JSON.stringify({ model: 'gpt-4o', messages: [{ role: 'user', content }] });
  return new Promise((resolve, reject) => {
    request(`${baseUrl}/chat/completions`, { method: 'POST', headers, agent: false }, (response) =>
      resolve(text(response).then((answer) => ({ status: response.statusCode, answer: JSON.parse(answer) }))),
    )
      .on('error', reject)
      .end(body);
  });
}
