import { useState } from 'preact/hooks';
import type { EventRow } from '../../../src/core/views/events/views.ts';
import { client, runCommand, useQuery } from '../../bridge/index.ts';
import { formatCount, IconButton, Loaded, Note, plural, TextBlock } from '../../ui/index.ts';
import { EditorButton } from '../editor-button.tsx';

const PAGE_FRAMES = 200;

/** The response as it was sent, frame by frame, each with the time since the request. */
export function Frames({ sessionId, row }: { sessionId: string; row: EventRow }) {
  const [wanted, setOffset] = useState(0);
  const query = useQuery('timeline.frames', { sessionId, id: row.id, offset: wanted, limit: PAGE_FRAMES });

  async function openBody(): Promise<void> {
    const text = await client.query('timeline.body', { sessionId, id: row.id });
    await runCommand('agentXray.openText', { title: `${row.label}: response`, text });
  }

  return (
    <Loaded query={query}>
      {({ rows, total, offset, status, running }) => {
        if (total === 0)
          return <Note>{running ? 'No byte of the response has arrived yet.' : 'The response had no body.'}</Note>;
        const end = offset + rows.length;
        return (
          <section>
            <div class="event-detail-bar row">
              <h3 class="">HTTP {status}</h3>
              <span class="muted clip">
                {total > PAGE_FRAMES && `${formatCount(offset + 1)} to ${formatCount(end)} of `}
                {plural(total, 'frame')}
                {rows[0]?.afterMs === undefined && ', recorded without times'}
              </span>
              <span class="spacer" />
              {total > PAGE_FRAMES && (
                <>
                  <IconButton
                    icon="chevron-left"
                    label="Earlier frames"
                    disabled={offset === 0}
                    onClick={() => setOffset(offset - PAGE_FRAMES)}
                  />
                  <IconButton
                    icon="chevron-right"
                    label="Later frames"
                    disabled={end >= total}
                    onClick={() => setOffset(end)}
                  />
                </>
              )}
              <EditorButton iconOnly label="Open in the editor: the response" open={openBody} />
            </div>
            <TextBlock key={offset} label="Frames">
              {rows.map(({ afterMs, text, totalChars }, at) => (
                <div key={at} class="frame mono">
                  {afterMs !== undefined && <span class="frame-time number muted">+{formatCount(afterMs)}ms</span>}
                  <span class="frame-text">
                    {text.trimEnd()}
                    {text.length < totalChars && (
                      <i class="muted"> … and {plural(totalChars - text.length, 'more character')}</i>
                    )}
                  </span>
                </div>
              ))}
            </TextBlock>
          </section>
        );
      }}
    </Loaded>
  );
}
