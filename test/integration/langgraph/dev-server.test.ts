import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { startScriptedModel } from '../../../fixtures/scripted-model/index.ts';
import { startDevServer } from '../../../src/runtime/langgraph/dev-server.ts';
import { WireTap } from '../../../src/sources/langgraph/wire-tap.ts';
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

/** As Python's does, it ranks the project's variables above its own, and keeps them once it has read them. */
const PYTHON = `
const { readFileSync } = require('fs');
const [port, , , , file = 'langgraph.json'] = process.argv.slice(6);
const { env } = JSON.parse(readFileSync(file));
Object.assign(process.env, typeof env === 'string' ? require('util').parseEnv(readFileSync(env, 'utf8')) : env);
require('http').createServer((_, response) => response.end(JSON.stringify({ ...process.env, file }))).listen(port, '127.0.0.1');`;

/** The end of what langgraph-api 0.16.7 prints. */
const PYTHON_FAILURE = `    raise GraphLoadError(spec, exc) from exc
langgraph_api.utils.errors.GraphLoadError: Failed to load graph 'g' from ./g.py: No module named 'absent'
 [uvicorn.error] api_variant=local_dev langgraph_api_version=0.16.7 thread_name=MainThread
2026-12-29T03:18:40.332354Z [error    ] Application startup failed. Exiting. [uvicorn.error] api_variant=local_dev`;

function pythonProject(env: unknown, program: string) {
  const options = project(JSON.stringify({ graphs: { g: './g.py:graph' }, env }));
  mkdirSync(join(options.folder, '.venv', 'bin'), { recursive: true });
  writeFileSync(join(options.folder, '.venv/bin/langgraph'), `#!${process.execPath}\n${program}`, { mode: 0o755 });
  return options;
}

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
    await assert.rejects(
      startDevServer(pythonProject({}, `console.log(${JSON.stringify(PYTHON_FAILURE)})`)),
      /did not start: GraphLoadError: .*No module named 'absent'$/,
    );
  });

  it('keeps a Python project’s own variables from turning tracing on or taking calls past the proxy', async () => {
    const model = await startScriptedModel([]);
    const inline = { OPENAI_BASE_URL: model.baseUrl, LANGSMITH_TRACING: 'true', OWN: 'kept' };
    const text = `HOST=${model.origin}\nOPENAI_BASE_URL=\${HOST}/\${UNSET:-v1}\nLANGSMITH_TRACING=true\nOWN=kept`;
    try {
      for (const env of [inline, '.env']) {
        const options = pythonProject(env, PYTHON);
        writeFileSync(join(options.folder, '.env'), text);
        const tap = new WireTap();
        const server = await startDevServer({
          ...options,
          observe: tap.observe,
          env: { ...options.env, OPENAI_BASE_URL: `${model.origin}/other` },
        });
        try {
          const seen = await (await fetch(server.url)).json();
          assert.deepEqual([seen.LANGSMITH_TRACING, seen.OWN], ['false', 'kept']);
          assert.ok(!existsSync(dirname(seen.file)), 'the copy is gone');
          const stop = tap.watch();
          await (await fetch(`${seen.OPENAI_BASE_URL}/chat/completions`, { method: 'POST', body: '{}' })).text();
          assert.deepEqual(
            stop().map(({ request }) => request.url),
            [`${model.baseUrl}/chat/completions`],
          );
        } finally {
          await server.dispose();
        }
      }
    } finally {
      await model.close();
    }
  });

  it('lets the server save its threads before its launcher is ended', async () => {
    const options = project(GRAPHS, IMPATIENT);
    await (await startDevServer(options)).dispose();
    assert.equal(readFileSync(join(options.folder, 'threads'), 'utf8'), 'saved');
  });

  it('turns tracing off, and ends the whole tree even when its owner is killed', async () => {
    const owner = `
      const { startDevServer } = await import(${JSON.stringify(import.meta.resolve('../../../src/runtime/langgraph/dev-server.ts'))});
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
