import assert from 'node:assert/strict';
import { decodeRecording } from '../../../src/core/log/recording.ts';
import { UserError } from '../../../src/core/log/user-error.ts';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { sessionQueries } from '../../../src/core/views/queries.ts';
import { exportCsv } from '../../../src/export/csv.ts';
import { encodeHar } from '../../../src/export/har.ts';
import { encodeOtlp } from '../../../src/export/otlp/sdk-spans.ts';
import { hostileRecording } from '../../support/hostile-session.ts';

/** JSON can hold an object that cannot be made a string. */
const VALUES = [undefined, null, 'other', -1, [null], { toString: 0 }];

/** The path to each field, with a list's first item standing for the rest. */
function pathsIn(value, path = []) {
  if (typeof value !== 'object' || value === null) return [];
  const keys = Array.isArray(value) ? Object.keys(value).slice(0, 1) : Object.keys(value);
  return keys.flatMap((key) => [[...path, key], ...pathsIn(value[key], [...path, key])]);
}

function withValue(event, path, value) {
  const copy = structuredClone(event);
  path.slice(0, -1).reduce((inner, key) => inner[key], copy)[path.at(-1)] = value;
  return copy;
}

/** Whether the reader takes this event, asked of a recording that holds nothing else. */
function isAccepted(event) {
  const header = { format: 'agent-xray-recording', version: 1, title: '', events: 1, pieces: 0, blobs: 0 };
  try {
    return Boolean(decodeRecording(Buffer.from(`${JSON.stringify(header)}\n${JSON.stringify(event)}\n`)));
  } catch (error) {
    assert.ok(error instanceof UserError, error.stack);
    return /refers to content/.test(error.message);
  }
}

function readInEveryWay(log) {
  const index = SessionIndex.of(log);
  for (const { params, run } of Object.values(sessionQueries)) {
    const { data } = params.safeParse({});
    try {
      if (data) run(index, data, () => index);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
    }
  }
  encodeHar(index);
  exportCsv(index);
  encodeOtlp({ index, sessionId: 's', includeContent: true });
}

describe('a recording of the harness with a wrong value in one field', () => {
  it('is refused by name, or else every panel and export reads it', async () => {
    const { events, readBlob } = decodeRecording(await hostileRecording());
    const fields = events.flatMap((event, at) => pathsIn(event).map((path) => ({ event, at, path })));
    const distinct = new Map(fields.map((field) => [`${field.event.kind} ${field.path.join('.')}`, field]));
    const crashes = [];
    let readCount = 0;
    for (const [name, { event, at, path }] of distinct) {
      // The reader checks these against the rest of the file.
      if (path[0] === 'seq' || path.includes('hash')) continue;
      for (const value of VALUES) {
        const changed = JSON.parse(JSON.stringify(withValue(event, path, value)));
        if (!isAccepted({ ...changed, seq: 1 })) continue;
        readCount += 1;
        try {
          readInEveryWay({ events: events.with(at, changed), readBlob });
        } catch (error) {
          crashes.push(`${name} = ${JSON.stringify(value)}: ${error.stack.split('\n', 2).join()}`);
        }
      }
    }
    assert.deepEqual(crashes, []);
    assert.ok(readCount > 100);
  });
});
