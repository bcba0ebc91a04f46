import './breakdown.css';
import type { Breakdown, Share } from '../../../src/core/answers/breakdown/views.ts';
import { formatCost, formatShare, formatTokens, stepAmongButtons } from '../../ui/index.ts';
import { BANDS } from '../context/bands.ts';
import { showInContext } from '../findings/show-in-context.ts';

const COLOURS = { ...BANDS, output: { kind: 'model' }, main: { kind: 'user' }, subagent: { kind: 'subagent' } };

/** Labels are written to stand in a sentence. A tool's, a lane's or a model's name keeps its own spelling. */
const asHeading = (label: string) => label.replace(/^the /, '');

/** One line for each share of the bill, with a bar. A line leads to its first call or its costliest row. */
export function Shares({ breakdown: { items, measure }, brief }: { breakdown: Breakdown; brief?: boolean }) {
  const largest = Math.max(...items.map(({ share }) => share));
  const usds = items.flatMap(({ usd }) => usd || []);
  // One number of places for all, so that the column lines up.
  const places = Math.max(...usds) >= 10 ? 2 : Math.max(...usds) >= 0.1 ? 3 : 5;
  const amountOf = (item: Share) => (item.usd === null ? 'unknown' : formatCost(item, places));
  return (
    <ul class="shares" data-brief={brief} data-measure={measure} onKeyDown={stepAmongButtons}>
      {items.map((item, at) => {
        const { label, kind, detail, tokens, share, selection } = item;
        const cells = (
          <>
            <span class="share-name">
              <span class="share-label">{asHeading(label)}</span>
              {!brief && detail && (
                <span class="clip muted" title={detail}>
                  {detail}
                </span>
              )}
            </span>
            <span class="share-bar" data-kind={kind === 'other' ? 'overhead' : COLOURS[kind].kind}>
              <span style={{ width: `${(100 * share) / (largest || 1)}%` }} />
            </span>
            <span class="number share-tokens muted">{tokens > 0 && `${formatTokens(tokens)} tokens`}</span>
            <span class="number share-usd">{usds.length > 0 && amountOf(item)}</span>
            <span class="number muted">{measure === 'usd' && item.usd === null ? '–' : formatShare(share)}</span>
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
