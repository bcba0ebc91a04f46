import { useRef } from 'preact/hooks';
import type { Tile } from '../../../src/core/views/costs/treemap.ts';
import { setFocus, useFocus, useQuery } from '../../bridge/index.ts';
import { ACROSS, formatCost, formatTokens, Loaded, plural, stepTo, useSize } from '../../ui/index.ts';
import { BANDS } from '../context/bands.ts';

const LABEL_WIDTH_PX = 44;
/** In a narrower tile, "result: " would leave no room for the tool's name. */
const WHOLE_LABEL_PX = 140;
const LINE_PX = 15;
/** A figure that is cut short misleads, so it is drawn only where it fits. */
const DIGIT_PX = 7.5;

export function Treemap({ sessionId }: { sessionId: string }) {
  const area = useRef<HTMLDivElement>(null);
  const size = useSize(area);
  const query = useQuery('lifetime.treemap', size.width > 0 && size.height > 0 ? { sessionId, ...size } : null);
  const selectedKey = useFocus().selection?.row;
  const tiles = query.value?.tiles ?? [];
  const selected = tiles.findIndex(({ selection }) => selection.row === selectedKey);
  const amountOf = (tile: Tile) =>
    query.value?.measure === 'usd' ? formatCost(tile) : `${formatTokens(tile.tokens)} tokens`;
  const legend = new Map(tiles.map(({ band }) => [BANDS[band].title, BANDS[band].kind]));

  function handleKey(event: KeyboardEvent): void {
    const tile = tiles[stepTo(event, selected, tiles.length, ACROSS) ?? -1];
    if (tile) setFocus({ selection: tile.selection });
  }

  function drawTile(tile: Tile, at: number) {
    const { x, y, width, height, label, preview, band, sent, versions, selection } = tile;
    const inVersions = versions > 1 ? plural(versions, 'version') : '';
    const name = `${label}: ${amountOf(tile)}${inVersions && `, ${inVersions}`}, sent ${sent}×`;
    const lines = width < LABEL_WIDTH_PX ? 0 : Math.floor((height - 6) / LINE_PX);
    return (
      <div
        key={selection.row}
        id={`tile-${at}`}
        role="option"
        class="tile"
        data-kind={BANDS[band].kind}
        aria-label={name}
        aria-selected={at === selected}
        title={`${name}\n${preview}`.trim()}
        style={{ left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` }}
        onClick={() => setFocus({ selection })}
      >
        {lines > 0 && <b class="clip">{width < WHOLE_LABEL_PX ? label.replace(/^\w+: /, '') : label}</b>}
        {lines > 1 && width >= (amountOf(tile).length + 1) * DIGIT_PX && <span class="clip">{amountOf(tile)}</span>}
        {lines > 2 && inVersions && <span class="clip"> {inVersions}</span>}
      </div>
    );
  }

  return (
    <figure class="treemap">
      <div
        ref={area}
        class="treemap-area"
        role="listbox"
        tabIndex={0}
        aria-label="Rows by lifetime cost"
        aria-orientation="horizontal"
        aria-activedescendant={selected < 0 ? undefined : `tile-${selected}`}
        onKeyDown={handleKey}
      >
        <Loaded query={query}>{() => tiles.map(drawTile)}</Loaded>
      </div>
      <figcaption class="treemap-legend legend legend-tight">
        {[...legend].map(([title, kind]) => (
          <span key={title} data-kind={kind}>
            <span class="swatch" /> {title}
          </span>
        ))}
      </figcaption>
    </figure>
  );
}
