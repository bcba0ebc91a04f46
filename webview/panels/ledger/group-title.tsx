import type { GroupHeading } from '../../../src/core/accounting/bill/groups.ts';
import { Cell } from '../../ui/index.ts';
import { Mark, OtherBranch } from '../events/event-row.tsx';

const TONES = { running: 'neutral', failed: 'error', cancelled: 'warning', cut: 'warning' } as const;

/** The first cell of a turn's row. */
export function GroupTitle({ heading: { label, text, state, otherBranch } }: { heading: GroupHeading }) {
  return (
    <Cell class="list-main">
      <span class="clip" title={label}>
        {label}
      </span>
      {otherBranch && <OtherBranch branch={otherBranch} />}
      {state && state !== 'done' && <Mark mark={{ text: state, tone: TONES[state] }} />}
      <span class="clip spacer muted" title={text}>
        {text}
      </span>
    </Cell>
  );
}
