import { ACROSS, stepTo } from '../ui/index.ts';

const [LEAST, MOST] = [20, 70];

/** The sash between the columns. `share` is the left one's part of the width. */
export function Splitter({ share, onChange }: { share: number; onChange: (share: number) => void }) {
  const percent = Math.round(share * 100);
  const move = (to: number) => onChange(Math.max(LEAST, Math.min(MOST, to)) / 100);
  return (
    <div
      class="splitter"
      role="separator"
      tabIndex={0}
      aria-label="Width of Events"
      aria-orientation="vertical"
      aria-valuenow={percent}
      aria-valuemin={LEAST}
      aria-valuemax={MOST}
      onKeyDown={(event) => move(stepTo(event, percent, 100, ACROSS) ?? percent)}
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onPointerMove={(event) => {
        if (event.currentTarget.hasPointerCapture(event.pointerId)) move((100 * event.clientX) / window.innerWidth);
      }}
    />
  );
}
