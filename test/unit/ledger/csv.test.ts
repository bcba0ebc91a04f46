import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { exportCsv } from '../../../src/export/csv.ts';
import { chatAnswer, WireLog } from '../../support/wire-log.ts';

/** Reads RFC 4180 into one object for each line. */
function readCsv(text) {
  const lines = [[]];
  for (const [, quoted, bare, end] of text.matchAll(/(?:"((?:[^"]|"")*)"|([^",\r\n]*))(,|\r\n)/gy)) {
    lines.at(-1).push(quoted?.replaceAll('""', '"') ?? bare);
    if (end !== ',') lines.push([]);
  }
  const [names, ...rows] = lines.slice(0, -1);
  for (const row of rows) assert.equal(row.length, names.length);
  return rows.map((row) => Object.fromEntries(names.map((name, at) => [name, row[at]])));
}

const csvOfModel = (model) => readCsv(exportCsv(new WireLog().exchange({ response: chatAnswer({ model }) }).index()));

describe('the ledger as CSV', () => {
  it('has a line for each attempt, with plain numbers and empty cells for what is unknown', () => {
    const log = new WireLog()
      .exchange({ status: 429, response: { error: { message: 'Slow, "please"' } } })
      .exchange({ response: chatAnswer({ input: 1 }) })
      .exchange({ response: chatAnswer({ model: 'nobody-1', input: 1234 }) });
    const rows = readCsv(exportCsv(log.index({ m: { input: 0.1, output: 1 } })));
    assert.deepEqual(
      rows.map((row) => [row.call, row.status, row.input_tokens, row.cost_usd]),
      [
        ['1', '429', '', '0'],
        ['2', '200', '1', '0.0000001'],
        ['3', '200', '1234', ''],
      ],
    );
    assert.match(rows[0].error, /Slow, "please"/);
  });

  it('is only its header for a session with no calls', () => {
    assert.match(exportCsv(new WireLog().index()), /^call,kind,[a-z_,]+\r\n$/);
  });

  for (const formula of ['=1+1', '+1', '-1', '@SUM(A1)', '\t=1', ' =1', '＝1', '=A1,"x"\n=2']) {
    it(`keeps ${JSON.stringify(formula)} as text`, () => {
      assert.equal(csvOfModel(formula)[0].model, `'${formula}`);
    });
  }

  it('lets no text break its cell or reach a terminal as an escape', async () => {
    const texts = fc.string({ unit: fc.constantFrom(...'=+-@",;\r\n\t \u001ba'.split('')), minLength: 1 });
    const staysText = (text) => {
      const rows = csvOfModel(text);
      assert.equal(rows.length, 1);
      assert.doesNotMatch(rows[0].model, /^\s*[=+\-@]/);
      assert.equal(rows[0].model.replace(/^'/, ''), text.replaceAll('\u001b', '\uFFFD'));
    };
    await fc.assert(fc.property(texts, staysText), { seed: 5, numRuns: 100 });
  });
});
