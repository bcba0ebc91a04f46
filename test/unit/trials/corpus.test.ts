import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { rawRequest } from '../../../src/core/accounting/rows/request-text.ts';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { importFile } from '../../../src/sources/files/read-file.ts';
import { describeCorpus } from '../../support/corpus.ts';
import { TARGETS } from '../../support/trial-calls.ts';
import { ask } from '../../support/wire-log.ts';

describeCorpus('wire', 'trials of real calls', (dir) => {
  it('send the recorded text in its own API, and are translated or refused with a cause in the others', async () => {
    const counts = { calls: 0, lacking: 0, same: 0, adapted: 0, translated: 0, refused: 0 };
    for (const name of readdirSync(dir).filter((each) => /\.(ya?ml|har|gz)$/.test(each))) {
      const index = SessionIndex.of(await importFile(join(dir, name)));
      for (const call of index.calls) {
        const { seq, obstacle, model } = ask(index, 'trial.draft', { seq: call.seq });
        counts.calls++;
        if (obstacle) counts.lacking++;
        for (const to of obstacle ? [] : Object.values(TARGETS)) {
          try {
            const { body, estimate, translatedFrom } = ask(index, 'trial.request', { seq, to, model: model || 'm' });
            assert.ok(estimate.inputTokens > 0, name);
            counts[translatedFrom ? 'translated' : body === rawRequest(index, call, false) ? 'same' : 'adapted']++;
          } catch (error) {
            assert.match(error.message, /cannot be translated/, `${name}: ${error.stack}`);
            counts.refused++;
          }
        }
      }
    }
    assert.ok(counts.lacking < counts.calls / 5 && counts.same > 5 * counts.adapted, JSON.stringify(counts));
    assert.ok(counts.translated > 2 * counts.refused, JSON.stringify(counts));
  });
});
