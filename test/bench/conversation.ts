/** The growing conversation that the benchmarks of the harness share. */
import type { Reply } from '../../fixtures/scripted-model/index.ts';
import type { Client } from '../../src/core/protocol/client.ts';
import { noise } from '../support/sample-store.ts';

export const CALLS_PER_TURN = 5;
export const NEVER_COMPACT = { compactAtTokens: 100_000_000 };
const VOCABULARY = Array.from({ length: 4096 }, (_, index) =>
  String.fromCharCode(...noise(index, 2 + (index % 8)).map((byte) => 97 + (byte % 26))),
);

/** Invented words with skewed frequencies. They compress less than English does, and no two texts repeat. */
export function prose(seed: unknown, words: number): string {
  const random = noise(seed, words * 2);
  const pick = (index: number) => Math.floor(VOCABULARY.length ** (random.readUInt16LE(index * 2) / 0x10000));
  return Array.from({ length: words }, (_, index) => VOCABULARY[pick(index)]).join(' ');
}

/** Each turn writes and reads two files, and then answers. */
export function reply({ step, messages }): Reply {
  const turn = messages.filter(({ role }) => role === 'user').length;
  const file_path = `/notes/${turn}-${step >> 1}.md`;
  if (step === CALLS_PER_TURN - 1) return { text: prose(['answer', turn], 60) };
  if (step % 2 === 1) return { toolCalls: [{ name: 'read_file', args: { file_path } }] };
  return { toolCalls: [{ name: 'write_file', args: { file_path, content: prose(file_path, 60) } }] };
}

export const promptOf = (turn: number) => prose(['prompt', turn], 150);

export function connect(client: Client, baseUrl: string) {
  return client.act('connection.add', {
    name: 'Scripted',
    api: 'openai-responses',
    baseUrl,
    model: 'scripted-model',
    offers: ['completions'],
    credential: { kind: 'none' },
  });
}
