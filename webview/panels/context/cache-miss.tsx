import type { CacheBreak } from '../../../src/xray/context/views.ts';
import { setFocus } from '../../bridge/index.ts';
import { formatCount, formatUsd, LinkButton, Note } from '../../ui/index.ts';

export function CacheMiss({ miss, seq }: { miss: CacheBreak; seq: number }) {
  const { reason, lostTokens, lostUsd, difference, rowKey } = miss;
  const price = lostUsd ? `, which cost ${formatUsd(lostUsd)} more` : '';
  return (
    <Note tone={lostTokens > 0 ? 'warning' : 'info'}>
      <b>Why the cache missed.</b> {reason}{' '}
      {lostTokens > 0 && `About ${formatCount(lostTokens)} tokens were paid for afresh${price}. `}
      <LinkButton onClick={() => setFocus({ selection: { seq, row: rowKey } })}>Show the row</LinkButton>
      {difference && <Difference difference={difference} />}
    </Note>
  );
}

/** The characters around the first one that differs. */
export function Difference({ difference }: { difference: NonNullable<CacheBreak['difference']> }) {
  const { offset, common, before, after } = difference;
  const shared = `${offset > common.length ? '…' : ''}${common}`.replaceAll('\n', '↵');
  return (
    <div class="difference mono">
      <div data-tone="error">
        − {shared}
        <del>{before.replaceAll('\n', '↵')}</del>
      </div>
      <div data-tone="good">
        + {shared}
        <ins>{after.replaceAll('\n', '↵')}</ins>
      </div>
    </div>
  );
}
