/** What the test runs in Node and, bundled, in Chromium. It imports only the product, and nothing that needs Node. */
import { fromBase64, hashOf } from '#bytes';
import { decodeBody } from '../../../src/core/log/compression.ts';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { sessionQueries } from '../../../src/core/views/queries.ts';
import { importBytes } from '../../../src/sources/files/readers.ts';

export function open(base64: string): SessionIndex {
  return SessionIndex.of(importBytes(fromBase64(base64), 'sample'));
}

export function ask(index: SessionIndex, name: string, params = {}) {
  const query = sessionQueries[name];
  return query.run(index, query.params.parse(params), () => index);
}

/** Every query's answers, or refusals, as JSON. Each is asked plainly, and then about the last call and a few more things. */
export function takeApart(base64: string): string {
  const index = open(base64);
  const { seq } = index.calls.at(-1);
  const { files } = ask(index, 'files.list');
  const file = files.find(({ isReview }) => isReview) ?? files[0];
  const about = {
    seq,
    selection: { seq },
    id: ask(index, 'timeline.rows').rows.find((row) => row.kind === 'model').id,
    key: ask(index, 'context.call', { seq }).groups[0].rows[0].key,
    path: file?.path,
    hash: file?.hash,
    section: 0,
    width: 800,
    height: 600,
    phrase: 'the',
    by: 'tool',
    other: { sessionId: 'same' },
    to: { api: 'openai-chat', baseUrl: 'https://models.test/v1', model: 'gpt-4o' },
  };
  const entries = ask(index, 'transcript.page').turns.flatMap((turn) => turn.entries);
  const prompt = { key: entries.find(({ kind }) => kind === 'prompt')?.key };
  const own = {
    'transcript.prompt': prompt,
    'share.count': { text: 'review' },
    'trial.row': { seq, key: ask(index, 'trial.draft', { seq }).rows[0]?.key },
  };
  const answersTo = (name: string) =>
    [{}, own[name] ?? about]
      .filter((params) => sessionQueries[name].params.safeParse(params).success)
      .map((params) => attempt(() => ask(index, name, params)));
  return JSON.stringify(Object.fromEntries(Object.keys(sessionQueries).map((name) => [name, answersTo(name)])));
}

export function decode(base64: string, encoding: string, maxBytes?: number) {
  return attempt(() => {
    const bytes = decodeBody(fromBase64(base64), encoding, maxBytes);
    return { sizeBytes: bytes.length, hash: hashOf(bytes) };
  });
}

function attempt(run: () => unknown) {
  try {
    return run();
  } catch (error) {
    if (error.name !== 'UserError') throw error;
    return { refused: error.message };
  }
}
