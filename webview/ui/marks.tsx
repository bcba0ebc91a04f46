import { type CallMarks, describeMarks, type MarkWord } from '../../src/core/text/marks.ts';
import { Badge } from './controls.tsx';

export const MARK_ICONS: Record<MarkWord, string> = {
  paused: 'debug-pause',
  edited: 'edit',
  'not sent': 'circle-slash',
  replayed: 'history',
};

/** What the debugger or a replay did to a call. It looks the same wherever the call is shown. */
export function Marks({ marks }: { marks: CallMarks | undefined }) {
  return describeMarks(marks).map(({ word, text }) => (
    <Badge key={word} icon={MARK_ICONS[word]} tone={word === 'paused' ? 'warning' : 'neutral'} title={text}>
      {word}
    </Badge>
  ));
}

/** Beside a link to a call. */
export function EditedMark() {
  return (
    <Badge icon={MARK_ICONS.edited} title="This call was edited in the debugger.">
      edited
    </Badge>
  );
}
