// Installs the real tier's parts. This runs on a fresh clone under Node 20, so it imports no package.
import { execFile, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { run } from './processes.mjs';
import { readJson, root } from './project.mjs';
import { BASE_MODEL, freePort, QUIET, realPath } from './real-parts.mjs';
import { announce, createPrefix, findConda, stop } from './setup.mjs';

const PROGRAMS = {
  'llama.cpp': ['llama.cpp=9222=cpu*'],
  ollama: ['ollama=0.24.0=cpu*'],
  python: ['python=3.12.15', 'uv=0.12.21'],
  node20: ['nodejs=20'],
};

/** Each has its locked requirements in test/real/python. */
const PYTHON_ENVIRONMENTS = ['agents', 'phoenix'];

const MODEL = {
  name: 'HuggingFaceTB/SmolLM2-135M-Instruct',
  sha256ByFile: {
    'config.json': '8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a',
    'generation_config.json': '87b916edaaab66b3899b9d0dd0752727dff6666686da0504d89ae0a6e055a013',
    'model.safetensors': '5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c',
    'special_tokens_map.json': '2b7379f3ae813529281a5c602bc5a11c1d4e0a99107aaa597fe936c1e813ca52',
    'tokenizer.json': '9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c',
    'tokenizer_config.json': '4ec77d44f62efeb38d7e044a1db318f6a939438425312dfa333b8382dbad98df',
  },
};

/** Installs a part unless it is there whole. Its recipe is written last, so half an install or an old one is redone. */
async function ensurePart(name, recipe, install) {
  const dir = realPath(name);
  const stamp = join(dir, 'recipe.json');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === JSON.stringify(recipe)) return;
  announce(`${name} into ${dir}`);
  rmSync(stamp, { force: true });
  rmSync(dir, { recursive: true, force: true });
  mkdirSync(realPath(), { recursive: true });
  await install(dir).catch((error) => stop(`Could not install ${name}: ${error.message}`));
  writeFileSync(stamp, JSON.stringify(recipe));
}

async function succeed(status) {
  if ((await status) !== 0) throw new Error('see the message above.');
}

async function installPythonPackages(dir, requirements) {
  const uv = realPath('python', 'bin', 'uv');
  const flags = ['--quiet', '--no-cache', '--python'];
  await succeed(run(uv, ['venv', ...flags, realPath('python', 'bin', 'python'), dir]));
  await succeed(run(uv, ['pip', 'sync', '--compile-bytecode', ...flags, join(dir, 'bin', 'python'), requirements]));
}

async function downloadModel(dir) {
  const hub = process.env.HF_ENDPOINT || 'https://huggingface.co';
  for (const [file, sha256] of Object.entries(MODEL.sha256ByFile)) {
    const url = `${hub}/${MODEL.name}/resolve/main/${file}`;
    const response = await fetch(url).catch((error) => {
      throw new Error(`${url} could not be reached (${error.cause?.message ?? error.message}).`);
    });
    if (!response.ok) throw new Error(`${url} answered ${response.status}.`);
    const bytes = Buffer.from(await response.arrayBuffer());
    if (createHash('sha256').update(bytes).digest('hex') !== sha256) throw new Error(`${url} is not the pinned file.`);
    writeFileSync(join(dir, file), bytes);
  }
}

/** Ollama converts safetensors to GGUF as it imports them, which spares us llama.cpp's converter and its PyTorch. */
async function importIntoOllama(source, store) {
  const ollama = realPath('ollama', 'bin', 'ollama');
  const env = { ...QUIET, HOME: source, OLLAMA_MODELS: store, OLLAMA_HOST: `127.0.0.1:${await freePort()}` };
  const server = spawn(ollama, ['serve'], { env, stdio: ['ignore', 'ignore', 'pipe'] });
  const closed = once(server, 'close');
  try {
    await new Promise((resolve, reject) => {
      let log = '';
      server.stderr.on('data', (text) => (log += text).includes('Listening on') && resolve());
      closed.then(() => reject(new Error(`Ollama did not start:\n${log}`)), reject);
    });
    writeFileSync(join(source, 'Modelfile'), 'FROM .\n');
    await succeed(run(ollama, ['create', BASE_MODEL], { env, cwd: source }));
  } finally {
    server.kill();
    await closed;
  }
}

async function installModel(dir) {
  const source = join(dir, 'source');
  mkdirSync(source, { recursive: true });
  await downloadModel(source);
  await importIntoOllama(source, dir);
  rmSync(source, { recursive: true });
  const blobOf = (digest) => join('blobs', digest.replace(':', '-'));
  rmSync(join(dir, blobOf(`sha256:${MODEL.sha256ByFile['model.safetensors']}`)), { force: true });
  const { layers } = readJson(dir, 'manifests', 'registry.ollama.ai', 'library', BASE_MODEL, 'latest');
  symlinkSync(blobOf(layers.find(({ mediaType }) => mediaType.endsWith('.model')).digest), join(dir, 'model.gguf'));
}

/** conda-forge builds llama.cpp for the oldest CPUs, where 8-bit weights write nearly three times as fast as 16-bit. */
async function quantizeModel(dir) {
  mkdirSync(dir);
  const args = [realPath('model', 'model.gguf'), join(dir, 'model.gguf'), 'Q8_0'];
  await promisify(execFile)(realPath('llama.cpp', 'bin', 'llama-quantize'), args);
}

export async function ensureRealParts() {
  for (const [name, packages] of Object.entries(PROGRAMS)) {
    await ensurePart(name, packages, async (dir) => {
      if (!findConda()) throw new Error('it comes from conda-forge, so install micromamba, mamba or conda.');
      await succeed(createPrefix(dir, ...packages));
    });
  }
  await ensurePart('model', [MODEL, PROGRAMS.ollama], installModel);
  await ensurePart('quantized', [MODEL, PROGRAMS.ollama, PROGRAMS['llama.cpp']], quantizeModel);
  for (const name of PYTHON_ENVIRONMENTS) {
    const requirements = join(root, 'test', 'real', 'python', `${name}.txt`);
    const recipe = [PROGRAMS.python, readFileSync(requirements, 'utf8')];
    await ensurePart(name, recipe, (dir) => installPythonPackages(dir, requirements));
  }
}
