// A real llama-server or Ollama on a free loopback port, serving SmolLM2-135M-Instruct.
//
//   const server = await startModelServer('ollama', {
//     windowTokens: 8192,
//     cues: [
//       { prompt: 'Write', call: 'write_file', args: { file_path: '/note.md', content: 'Hello' } },
//       { prompt: 'Count', endless: true },
//     ],
//   });
//   // Use `${server.url}/v1` and MODEL, with any key or none.
//   server.calls(); // Each model call so far, with the counts that the server stated.
//   await server.stop();
//
// The first cue that applies to the user's last message decides the answer. A tool's result, and any other message, is
// answered with PLAIN_ANSWER. templates.ts says how. Keep a cue short, since the model has to copy it.
import { cpSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BASE_MODEL, freePort } from '../../../scripts/lib/real-parts.mjs';
import { tempDir } from '../../support/home.ts';
import { type ServedCall, startMeter } from './meter.ts';
import { installed, startProgram } from './programs.ts';
import { type Cue, goTemplate, jinjaTemplate } from './templates.ts';

export const SERVERS = ['llama.cpp', 'ollama'] as const;
export const MODEL = 'smollm2';

/** Threads wait for each other by spinning, so two are far slower than one on a busy machine. */
const THREADS = 1;

interface Options {
  /** The model was trained on 8,192, and neither server gives more. */
  windowTokens?: number;
  cues?: Cue[];
  /** Shows the model only the names of its tools, which spares it most of a large harness's prompt. */
  namesToolsOnly?: boolean;
}

export interface ModelServer {
  /** With no path. Every route of the server is there. */
  url: string;
  calls(): ServedCall[];
  /** What the server has printed. */
  log(): string;
  stop(): Promise<void>;
}

function startLlamaCpp(origin: URL, { windowTokens, cues, namesToolsOnly }: Required<Options>) {
  const template = join(tempDir('llama'), 'template.jinja');
  writeFileSync(template, jinjaTemplate(cues, namesToolsOnly));
  const args = [
    ['--model', installed('quantized', 'model.gguf'), '--alias', MODEL, '--chat-template-file', template],
    ['--host', origin.hostname, '--port', origin.port, '--metrics'],
    ['--ctx-size', `${windowTokens}`, '--parallel', '1', '--threads', `${THREADS}`, '--temp', '0', '--top-k', '1'],
  ];
  const env = { MKL_NUM_THREADS: `${THREADS}` };
  return startProgram(installed('llama.cpp', 'bin', 'llama-server'), args.flat(), env, `${origin.href}health`);
}

/** A store of its own that links to the installed weights, so that no test writes to the cache folder. */
function linkedStore(): string {
  const store = tempDir('ollama');
  cpSync(installed('model', 'manifests'), join(store, 'manifests'), { recursive: true });
  mkdirSync(join(store, 'blobs'));
  for (const blob of readdirSync(installed('model', 'blobs'))) {
    symlinkSync(installed('model', 'blobs', blob), join(store, 'blobs', blob));
  }
  return store;
}

async function startOllama(origin: URL, { windowTokens, cues, namesToolsOnly }: Required<Options>) {
  const env = { OLLAMA_HOST: origin.host, OLLAMA_MODELS: linkedStore(), OLLAMA_CONTEXT_LENGTH: `${windowTokens}` };
  const program = await startProgram(installed('ollama', 'bin', 'ollama'), ['serve'], env, origin.href);
  // top_k, since Ollama's OpenAI routes set a temperature of their own.
  const parameters = { top_k: 1, repeat_penalty: 1, num_thread: THREADS };
  const model = {
    model: MODEL,
    from: BASE_MODEL,
    template: goTemplate(cues, namesToolsOnly),
    parameters,
    stream: false,
  };
  const created = await fetch(`${origin.href}api/create`, { method: 'POST', body: JSON.stringify(model) });
  if (created.ok) return program;
  const reason = await created.text();
  await program.stop();
  throw new Error(`Ollama refused the model: ${reason}`);
}

export async function startModelServer(
  kind: (typeof SERVERS)[number],
  { windowTokens = 8192, cues = [], namesToolsOnly = false }: Options = {},
): Promise<ModelServer> {
  const origin = new URL(`http://127.0.0.1:${await freePort()}`);
  const program = await (kind === 'ollama' ? startOllama : startLlamaCpp)(origin, {
    windowTokens,
    cues,
    namesToolsOnly,
  });
  const meter = await startMeter(origin.origin);
  const stop = () => {
    meter.close();
    return program.stop();
  };
  return { url: meter.url, calls: meter.calls, log: program.log, stop };
}
