import assert from 'node:assert/strict';
import { mergePrices, patchFor } from '../../../src/hosts/vscode/config/settings-changes.ts';
import { applyConfigPatch } from '../../../src/runtime/kernel/config-patch.ts';
import { BUILT_IN_CONFIG as builtIn } from '../../../src/runtime/kernel/defaults.ts';

describe('settings on their way to the kernel', () => {
  const kernelWith = (patch) => ({ builtIn, kernel: applyConfigPatch(builtIn, patch) });

  it('leave alone what was set elsewhere, until the setting itself changes', () => {
    const configs = kernelWith({ compactAtTokens: 5000 });
    assert.equal(patchFor('compactAtTokens', { sent: undefined, wanted: undefined }, configs), undefined);
    assert.equal(patchFor('compactAtTokens', { sent: 900, wanted: 900 }, configs), undefined);
    assert.equal(patchFor('compactAtTokens', { sent: 900, wanted: undefined }, configs), undefined);
    assert.deepEqual(patchFor('compactAtTokens', { sent: 900, wanted: 800 }, configs), { compactAtTokens: 800 });
  });

  it('go back to the built-in value when they are cleared', () => {
    const sent = 'http://127.0.0.1:1';
    const patch = patchFor(
      'services.arxivUrl',
      { sent, wanted: undefined },
      kernelWith({ services: { arxivUrl: sent } }),
    );
    assert.deepEqual(patch, { services: { arxivUrl: builtIn.services.arxivUrl } });
  });

  it('change only the prices that the setting changed', () => {
    const price = (input) => ({ input });
    const kernel = { theirs: price(1), dropped: price(2), changedElsewhere: price(9), raised: price(4) };
    const sent = { dropped: price(2), changedElsewhere: price(3), raised: price(4) };
    assert.deepEqual(mergePrices(kernel, sent, { changedElsewhere: price(3), raised: price(5), added: price(6) }), {
      theirs: price(1),
      changedElsewhere: price(9),
      raised: price(5),
      added: price(6),
    });
  });
});
