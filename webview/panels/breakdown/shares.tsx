import './breakdown.css';
import type { Breakdown, Share } from '../../../src/core/answers/breakdown/views.ts';
import { formatCost, formatShare, formatTokens, stepAmongButtons } from '../../ui/index.ts';
import { BANDS } from '../context/bands.ts';
import { showInContext } from '../findings/show-in-context.ts';

const COLOURS = { ...BANDS, output: { kind: 'model' }, main: { kind: 'user' }, subagent: { kind: 'subagent' } };

/** One line for each share of the bill, with a bar. A line leads to its first call or its costliest row. */
export function Shares({ breakdown: { items, measure }, brief }: { breakdown: Breakdown; brief?: boolean }) {
  const largest = Math.max(0, ...items.flatMap(({ kind, share }) => (kind === 'other' ? [] : share)));
  const usds = items.flatMap(({ usd }) => usd || []);
  // Three digits of the largest, and as many places for all, so that the column lines up.
  const places = Math.min(5, Math.max(2, 2 - Math.floor(Math.log10(Math.max(0, ...usds)))));
  const amountOf = (item: Share) => (item.usd === null ? 'unknown' : formatCost(item, places));
  return (
    <ul class="shares" data-brief={brief} data-measure={measure} onKeyDown={stepAmongButtons}>
      {items.map((item, at) => {
        const { label, kind, detail, tokens, share, selection } = item;
        const cells = (
          <>
            <span class="share-label">{label.replace(/^the /, '')}</span>
            <span class="share-bar">
              {kind !== 'other' && (
                <span data-kind={COLOURS[kind].kind} style={{ width: `${(100 * share) / (largest || 1)}%` }} />
              )}
            </span>
            <span class="number share-tokens muted">{tokens > 0 && <span>{formatTokens(tokens)} tokens</span>}</span>
            <span class="number">{usds.length > 0 && <span>{amountOf(item)}</span>}</span>
            <span class="number muted">
              <span>{item.partial && !item[measure] ? '–' : formatShare(share)}</span>
            </span>
            {!brief && detail && <span class="share-detail muted">{detail}</span>}
          </>
        );
        return (
          <li key={at}>
            {selection ? (
              <button
                type="button"
                class="share hoverable"
                title="Show it in Context"
                onClick={() => showInContext(selection)}
              >
                {cells}
              </button>
            ) : (
              <div class="share">{cells}</div>
            )}
          </li>
        );
      })}
    </ul>
  );
}
