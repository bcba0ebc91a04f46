/** Asks a release every query about a session, with parameters taken from its earlier answers. */
import { answerOf } from '../compare.ts';

const KERNEL = [
  'sessions.list',
  'connections.list',
  'defaults.get',
  'commands.list',
  'memory.list',
  'browser.settings',
];
const PHRASES = ['tides', 'A first draft', 'never said'];

/** The first and the last of each sort. */
function samples(rows, sortOf) {
  return new Set([...Map.groupBy(rows, sortOf).values()].flatMap((alike) => [alike[0], alike.at(-1)]));
}

export async function askKernel(client) {
  return Promise.all(KERNEL.map(async (name) => ({ name, params: {}, result: await client.query(name, {}) })));
}

/**
 * `surface` says which queries there are, and `other` is a session to compare it with. Answers of one query that have the
 * same `about` are much alike.
 */
export async function askSession(client, surface, sessionId: string, other: string) {
  const answers = [];
  async function ask(name, params = {}, about = '') {
    const result = await answerOf(client, name, { sessionId, ...params });
    answers.push({ name, params, result, about });
    return result;
  }

  const plain = {};
  const names = Object.entries(surface).flatMap(([key, { required }]) =>
    required ? [] : (/^query (.*)/.exec(key)?.[1] ?? []),
  );
  for (const name of [...names, 'sidecar.answers', 'sidecar.totals']) plain[name] = await ask(name);

  const kinds = surface['query timeline.rows'].properties.kinds.items.enum;
  const { rows } = await ask('timeline.rows', { kinds, limit: 1000 });
  for (const { id, selection, kind } of samples(rows, ({ kind, label }) => kind + label.replace(/\d+/, ''))) {
    const { sections, hasFrames } = await ask('timeline.detail', { id }, kind);
    if (sections.length > 0) await ask('timeline.section', { id, section: 0 });
    if (hasFrames) await ask('timeline.frames', { id, limit: 3 }).then(() => ask('timeline.body', { id }));
    await ask('timeline.events', { id, limit: 2 });
    await ask('explain.event', { selection });
    if (kind === 'graph') continue;
    for (const name of ['plan.view', 'graph.view', 'skills.view', 'memory.view', 'files.list']) {
      await ask(name, { selection });
    }
  }

  for (const { selection, laneLabel } of plain['ledger.rows'].rows.filter(({ type }) => type === 'charge')) {
    const { seq } = selection;
    const call = await ask('context.call', { seq }, laneLabel);
    await ask('context.changes', { seq, withText: true });
    await ask('context.raw', { seq });
    await ask('ledger.rowTallies', { seq });
    for (const { key } of call.groups.map((group) => group.rows.at(-1))) await ask('context.row', { seq, key });
  }

  for (const { kind, key, name } of plain['transcript.page'].turns.flatMap(({ entries }) => entries)) {
    if (kind === 'tool') await ask('transcript.tool', { key }, name);
  }
  for (const { path, hash, type, mimeType } of plain['files.list'].files) {
    await ask('files.history', { path });
    if (!mimeType) await ask('files.text', { path, hash });
    if (type === 'markdown') await ask('files.unissued', { path, hash }).then(() => ask('files.export', { path }));
  }
  for (const { selection } of plain['browser.feed'].rows) await ask('browser.step', { seq: selection.seq });
  for (const phrase of PHRASES) await ask('search.phrase', { phrase }, phrase);
  for (const spot of surface['query book.spot'].properties.spot.enum) await ask('book.spot', { spot });
  for (const exercise of surface['query book.check'].properties.exercise.enum) await ask('book.check', { exercise });
  await ask('lifetime.treemap', { width: 400, height: 300 });
  await ask('compare.parting', { other: { sessionId: other }, withText: true });
  return answers;
}
