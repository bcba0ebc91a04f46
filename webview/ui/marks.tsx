import { type CallMarks, describeMarks, type MarkWord } from '../../src/core/text/marks.ts';
import { Badge } from './controls.tsx';
import { Icon } from './icon.tsx';

export const MARK_ICONS: Record<MarkWord, string> = {
  paused: 'debug-pause',
  edited: 'edit',
  'not sent': 'circle-slash',
  replayed: 'history',
};

/** What the debugger or a replay did to a call, wherever that is shown. A `tight` column has only the icons. */
export function Marks({ marks, tight }: { marks: CallMarks | undefined; tight?: boolean }) {
  return describeMarks(marks).map(({ word, text }) => {
    const [icon, tone] = [MARK_ICONS[word], word === 'paused' ? 'warning' : 'neutral'] as const;
    return tight ? (
      <span key={word} class="tone-text row" data-tone={tone} title={text}>
        <Icon name={icon} label={word} />
      </span>
    ) : (
      <Badge key={word} icon={icon} tone={tone} title={text}>
        {word}
      </Badge>
    );
  });
}

/** Beside a link to a call. */
export function EditedMark() {
  return (
    <Badge icon={MARK_ICONS.edited} title="This call was edited in the debugger.">
      edited
    </Badge>
  );
}
