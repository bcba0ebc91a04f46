import assert from 'node:assert/strict';
import { readPaperInThread } from '../../../src/runtime/harness/paper-reader.ts';

const PAGE = Buffer.from('<article class="ltx_document"><div class="ltx_para"><p>Tides rise.</p></div></article>');

describe('reading a paper on another thread', () => {
  it('gives its text', async () => {
    assert.equal(await readPaperInThread('htmlText', PAGE), 'Tides rise.');
  });

  it('says why a PDF could not be read', async () => {
    await assert.rejects(readPaperInThread('pdfText', PAGE), /Invalid PDF/);
  });

  it('stops when its turn does', async () => {
    await assert.rejects(readPaperInThread('htmlText', PAGE, AbortSignal.abort()), { name: 'AbortError' });
  });
});
