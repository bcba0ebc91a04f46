import { client, runCommand, useQuery } from '../../bridge/index.ts';
import { formatCount, formatUsd, Loaded, plural, TextBlock } from '../../ui/index.ts';
import { EditorButton } from '../editor-button.tsx';

export const WHOLE_TEXT_CHARS = 64_000_000;

interface RowTextProps {
  sessionId: string;
  /** A call that carries the row. */
  call: { seq: number; number: number };
  row: { key: string; label: string; usd?: number | null };
}

export function RowText({ sessionId, call, row }: RowTextProps) {
  const params = { sessionId, seq: call.seq, key: row.key };
  const query = useQuery('context.row', params);

  async function openWhole(): Promise<void> {
    const { text } = await client.query('context.row', { ...params, limit: WHOLE_TEXT_CHARS });
    await runCommand('agentXray.openText', { title: `Call ${call.number}: ${row.label}`, text });
  }

  return (
    <Loaded query={query}>
      {({ text, totalChars }) => (
        <>
          <TextBlock plain label={row.label}>
            {text.replace(/^\n+/, '')}
          </TextBlock>
          <div class="row-text-bar">
            <span class="muted">
              {text.length < totalChars && `The first ${formatCount(text.length)} of `}
              {plural(totalChars, 'character')}
              {row.usd != null && ` · ${formatUsd(row.usd)} in this call`}
            </span>
            <EditorButton label="Open in the editor" open={openWhole} />
          </div>
        </>
      )}
    </Loaded>
  );
}
