import type { Side } from '../../src/core/log/events.ts';
import { type CallMarks, describeMarks } from '../../src/core/text/marks.ts';
import { client, runCommand } from '../bridge/index.ts';
import { Note } from '../ui/index.ts';
import { EditorButton } from './editor-button.tsx';

const WHOSE = { request: 'the program’s request', answer: 'the model’s answer' };

/** Says what the debugger did to a call, and opens both versions of what was edited. */
export function MarksNote(props: { sessionId: string; seq: number; name: string; marks: CallMarks | undefined }) {
  const { sessionId, seq, name, marks } = props;
  if (!marks) return null;

  async function openDiff(side: Side): Promise<void> {
    const edits = await client.query('context.edits', { sessionId, seq });
    await runCommand('agentXray.openDiff', { title: `${name}: ${WHOSE[side]} ↔ edited`, ...edits[side] });
  }

  const sides = (['request', 'answer'] as const).filter((side) => marks[side] && !(side === 'answer' && marks.unsent));
  return (
    <div class="marks-note row">
      <Note>
        {describeMarks(marks)
          .map(({ text }) => text)
          .join(' ')}
      </Note>
      {sides.map((side) => (
        <EditorButton key={side} icon="diff" label={`Both ${side}s`} open={() => openDiff(side)} />
      ))}
    </div>
  );
}
