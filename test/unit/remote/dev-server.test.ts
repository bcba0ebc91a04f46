import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startDevServer } from '../../../src/remote/dev-server.ts';
import { eventually } from '../../support/eventually.ts';
import { scrubbedEnv, tempDir } from '../../support/home.ts';

const GRAPHS = '{ "graphs": { "g": "./g.ts:graph" }, "env": { "LANGSMITH_TRACING": "true" } }';

/** A stand-in for the CLI whose server is a child that ignores SIGTERM, and which answers with its environment. */
const STUBBORN = `
const server = \`
  process.on('SIGTERM', () => {});
  require('http').createServer((_, response) => response.end(JSON.stringify(process.env))).listen(\${process.argv[6]}, '127.0.0.1');\`;
require('child_process').spawn(process.execPath, ['-e', server], { stdio: 'inherit' });`;

/** As the real one does, it kills its server when it is signalled itself. The server takes a moment to save. */
const IMPATIENT = `
const server = \`
  process.once('SIGTERM', () => setTimeout(() => { require('fs').writeFileSync('threads', 'saved'); process.exit(); }, 500));
  require('http').createServer((_, response) => response.end()).listen(\${process.argv[6]}, '127.0.0.1');\`;
const child = require('child_process').spawn(process.execPath, ['-e', server], { stdio: 'inherit' });
process.on('SIGTERM', () => child.kill('SIGKILL'));`;

function project(config: string, program?: string) {
  const folder = tempDir('project');
  writeFileSync(join(folder, 'langgraph.json'), config);
  mkdirSync(join(folder, 'node_modules', '.bin'), { recursive: true });
  if (program)
    writeFileSync(join(folder, 'node_modules/.bin/langgraphjs'), `#!${process.execPath}\n${program}`, { mode: 0o755 });
  return { folder, env: { ...scrubbedEnv(tempDir('home')), PATH: '', LANGCHAIN_TRACING_V2: 'true' } };
}

describe('starting a dev server', () => {
  before(function () {
    if (process.platform === 'win32') this.skip();
  });

  it('names what is wrong with langgraph.json', async () => {
    await assert.rejects(startDevServer({ folder: tempDir('empty'), env: {} }), /Cannot read .*langgraph\.json/);
    for (const config of ['', '[]', '{ "graphs": {} }', '{ graphs']) {
      await assert.rejects(startDevServer(project(config)), /names at least one graph/);
    }
  });

  it('says how to install the CLI that the project’s language needs', async () => {
    await assert.rejects(startDevServer(project(GRAPHS)), /langgraphjs was not found.*npm install/);
    await assert.rejects(startDevServer(project('{ "graphs": { "g": { "path": "./g.py:graph" } } }')), /pip install/);
  });

  it('quotes the error of one that exits', async () => {
    await assert.rejects(startDevServer(project(GRAPHS, 'null.graph')), /did not start: TypeError: Cannot read/);
  });

  it('lets the server save its threads before its launcher is ended', async () => {
    const options = project(GRAPHS, IMPATIENT);
    await (await startDevServer(options)).dispose();
    assert.equal(readFileSync(join(options.folder, 'threads'), 'utf8'), 'saved');
  });

  it('turns tracing off, and ends the whole tree even when its owner is killed', async () => {
    const owner = `
      const { startDevServer } = await import(${JSON.stringify(import.meta.resolve('../../../src/remote/dev-server.ts'))});
      console.log((await startDevServer(${JSON.stringify(project(GRAPHS, STUBBORN))})).url);`;
    const child = spawn(process.execPath, ['--input-type=module', '-e', owner], {
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    try {
      const url = String((await once(child.stdout, 'data'))[0]).trim();
      const env = await (await fetch(url)).json();
      assert.deepEqual(
        [env.LANGSMITH_TRACING, env.LANGCHAIN_TRACING_V2, env.LANGGRAPH_CLI_NO_ANALYTICS],
        ['false', 'false', '1'],
      );
      assert.match(env.OPENAI_BASE_URL, /^http:\/\/127\.0\.0\.1:/);
      child.kill('SIGKILL');
      await eventually(() => assert.rejects(fetch(url)));
    } finally {
      child.kill('SIGKILL');
    }
  });
});
