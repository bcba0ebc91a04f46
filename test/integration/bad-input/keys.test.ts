import assert from 'node:assert/strict';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { decodeRecording } from '../../../src/core/log/recording.ts';
import { runCli } from '../../support/cli.ts';
import { callCli } from '../../support/cli-in-process.ts';
import { closeDaemons, startModel } from '../../support/daemon-rig.ts';
import { tempDir } from '../../support/home.ts';
import { call } from '../../support/session-rig.ts';

/** Every key holds this, so one search finds any of them. */
const PLANTED = 'PLANTED0123456789';
const key = (place) => `sk-${place}-${PLANTED}`;

/** Sends a key everywhere that HTTP has room for one, and gets an error that quotes two of them. */
const PROGRAM = `
  const headers = { 'content-type': 'application/json', authorization: 'Bearer ' + process.env.OPENAI_API_KEY };
  for (const name of ['x-api-key', 'x-goog-api-key', 'api-key', 'proxy-authorization']) headers[name] = 'sk-' + name + '-' + process.env.MARK;
  headers.cookie = 'session=sk-cookie-' + process.env.MARK;
  const query = '?key=sk-query-' + process.env.MARK + '&api_key=sk-query2-' + process.env.MARK;
  const body = JSON.stringify({ model: 'm', messages: [{ role: 'user', content: 'quote' }] });
  await (await fetch(process.env.OPENAI_BASE_URL + '/chat/completions' + query, { method: 'POST', headers, body })).text();`;

function script({ prompt, step }) {
  const quoted = { 'set-cookie': `id=${key('set-cookie')}` };
  if (prompt === 'quote') return { status: 400, error: `Bad key ${key('own')}.`, headers: quoted };
  return step === 0
    ? { toolCalls: [call('generate_image', { prompt: 'A banner' })] }
    : { text: 'Drawn.', headers: quoted };
}

describe('keys planted wherever one can travel', function () {
  this.timeout(300_000);
  afterEach(closeDaemons);

  it('reach the server, and neither the store, the output nor any export', async () => {
    const model = await startModel(script, { key: key('own') });
    const [home, out] = [tempDir('home'), tempDir('out')];
    const env = { MY_KEY: key('own'), OPENAI_API_KEY: key('own'), OPENAI_BASE_URL: model.baseUrl, MARK: PLANTED };
    const kept = new Map();
    const cli = async (...args) => {
      const { stdout, stderr } = await (args[0] === 'export' ? callCli : runCli)(args, { home, env });
      kept.set(`the output of ${args.slice(0, 4).join(' ')}`, stdout + stderr);
      return stdout;
    };

    await cli('connections', 'add', 'Mine', '--url', model.baseUrl, '--model', 'm', '--key-env', 'MY_KEY', '--images');
    assert.equal(await cli('run', 'draw', '--approve'), 'Drawn.\n');
    await cli('run', 'quote');
    await cli('doctor');
    await cli(
      'capture',
      '--out',
      join(out, 'capture.xray'),
      '--',
      process.execPath,
      '--input-type=module',
      '-e',
      PROGRAM,
    );
    assert.equal(model.requests.at(-1).headers.cookie, `session=${key('cookie')}`);
    assert.ok(model.requests.some(({ path }) => path.includes('/images/')));

    const sessions = JSON.parse(await cli('sessions', '--json'));
    assert.equal(sessions.length, 3);
    for (const { id } of sessions) {
      for (const [end, format] of Object.entries({ xray: 'recording', har: 'har', csv: 'csv', json: 'otlp' })) {
        await cli('export', id, '--format', format, '--out', join(out, `${id}.${end}`));
      }
    }
    assert.equal(readdirSync(out).length, 13);

    for (const folder of [home, out]) {
      for (const name of readdirSync(folder, { recursive: true, encoding: 'utf8' })) {
        const path = join(folder, name);
        if (!statSync(path).isFile()) continue;
        kept.set(name, readFileSync(path, 'latin1'));
        if (!name.endsWith('.xray')) continue;
        // The store and a recording are compressed, and a recording holds every event and blob of its session.
        const { events, blobs } = decodeRecording(readFileSync(path));
        kept.set(`${name}, decoded`, JSON.stringify(events) + Buffer.concat([...blobs.values()]).toString());
      }
    }
    assert.ok([...kept.values()].some((text) => text.includes('Bad key')));
    assert.deepEqual(
      [...kept].filter(([, text]) => text.includes(PLANTED)).map(([name]) => name),
      [],
    );
  });
});
