import type { CallView, ChangesView } from '../../../src/core/accounting/rows/views.ts';
import { client, runCommand, useQuery } from '../../bridge/index.ts';
import { type Column, Empty, formatCount, Loaded, Note, Table } from '../../ui/index.ts';
import { EditorButton } from '../editor-button.tsx';
import { ChangedRows } from './changed-rows.tsx';

const SETTINGS: Column<ChangesView['settings'][number]>[] = [
  { title: 'Setting', cell: ({ name }) => name },
  { title: 'Before', cell: ({ before }) => <code>{before || '(absent)'}</code> },
  { title: 'After', cell: ({ after }) => <code>{after || '(absent)'}</code> },
];

export function Changes({ sessionId, call }: { sessionId: string; call: CallView }) {
  const query = useQuery('context.changes', { sessionId, seq: call.seq });

  async function openDiff(): Promise<void> {
    const { text, previous, number } = await client.query('context.changes', {
      sessionId,
      seq: call.seq,
      withText: true,
    });
    await runCommand('agentXray.openDiff', { title: `Call ${previous?.number} ↔ call ${number}`, ...text });
  }

  return (
    <Loaded query={query}>
      {(view) => {
        const { previous, changes, counts, reordered, settings } = view;
        if (!previous) {
          return (
            <Empty icon="diff" title="Nothing to compare with">
              This is the first call of its conversation, so all of it is new.
            </Empty>
          );
        }
        const unlisted = counts.added + counts.dropped + counts.altered - changes.length;
        const tally = (['added', 'dropped', 'altered', 'kept'] as const).filter((name) => counts[name] > 0);
        return (
          <div class="changes stack" role="group" aria-label="What changed" tabIndex={0}>
            <div class="changes-summary row">
              <span>
                Since call {previous.number}: {tally.map((name) => `${formatCount(counts[name])} ${name}`).join(', ')}
              </span>
              <span class="spacer" />
              <EditorButton icon="diff" label="Open the diff" open={openDiff} />
            </div>
            {reordered && <Note tone="warning">Rows that both calls carry are in another order.</Note>}
            {settings.length > 0 && (
              <Table label="Changed settings" columns={SETTINGS} rows={settings} keyOf={({ name }) => name} />
            )}
            {changes.length > 0 && <ChangedRows sessionId={sessionId} view={view} />}
            {unlisted > 0 && <Note>The diff has the other {formatCount(unlisted)}.</Note>}
          </div>
        );
      }}
    </Loaded>
  );
}
