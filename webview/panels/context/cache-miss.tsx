import type { CacheBreak } from '../../../src/core/accounting/rows/views.ts';
import { setFocus } from '../../bridge/index.ts';
import { formatCount, formatUsd, LinkButton, Note } from '../../ui/index.ts';

export function CacheMiss({ miss, seq }: { miss: CacheBreak; seq: number }) {
  const { reason, lostTokens, lostUsd, difference, rowKey } = miss;
  const price = lostUsd ? `, which cost ${formatUsd(lostUsd)} more` : '';
  return (
    <Note tone={lostTokens > 0 ? 'warning' : 'info'}>
      <b>Why the cache missed.</b> {reason}{' '}
      {lostTokens > 0 && `About ${formatCount(lostTokens)} tokens were paid for afresh${price}. `}
      <LinkButton onClick={() => setFocus({ tab: 'context', selection: { seq, row: rowKey } })}>
        Show the row
      </LinkButton>
      {difference && <Difference difference={difference} />}
    </Note>
  );
}

/** The characters around the first one that differs. */
export function Difference({ difference }: { difference: NonNullable<CacheBreak['difference']> }) {
  const { offset, common, before, after } = difference;
  const show = (text: string) => text.replaceAll('\n', '↵');
  const lead = show(`${offset > common.length ? '…' : ''}${common}`);
  let tail = 0;
  while (tail < Math.min(before.length, after.length) && before.at(-1 - tail) === after.at(-1 - tail)) tail += 1;
  const rest = show(after.slice(after.length - tail));
  return (
    <div class="difference mono">
      <div data-tone="error">
        − {lead}
        <del>{show(before.slice(0, before.length - tail))}</del>
        {rest}
      </div>
      <div data-tone="good">
        + {lead}
        <ins>{show(after.slice(0, after.length - tail))}</ins>
        {rest}
      </div>
    </div>
  );
}
