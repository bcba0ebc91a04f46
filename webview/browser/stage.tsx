/** What stands where the page would be, and what lies over it. */
import { useEffect, useRef, useState } from 'preact/hooks';
import type { PageDialog } from '../../src/protocol/browser.ts';
import { client, runCommand } from '../bridge/index.ts';
import { Button, Empty, Failed, TextField } from '../ui/index.ts';
import type { Sender } from './use-sender.ts';

/** The last picture stays until the next has been read, so that stepping does not flash. */
export function Still({ hash }: { hash: string }) {
  const [picture, setPicture] = useState<{ url?: string; error?: unknown }>({});
  useEffect(() => {
    let isWanted = true;
    client.readBlob(hash).then(
      (bytes) => isWanted && setPicture({ url: URL.createObjectURL(new Blob([new Uint8Array(bytes)])) }),
      (error: unknown) => isWanted && setPicture({ error }),
    );
    return () => void (isWanted = false);
  }, [hash]);
  useEffect(() => () => URL.revokeObjectURL(picture.url ?? ''), [picture]);
  if (picture.error) return <Failed error={picture.error} />;
  return picture.url ? <img class="still" src={picture.url} alt="The page at this step" /> : null;
}

export function NoPage({ title, children }: { title: string; children: string }) {
  const actions = (
    <>
      <Button appearance="secondary" icon="play" onClick={() => void runCommand('agentXray.playBrowserDemo')}>
        Play the browser demo
      </Button>
      <Button appearance="secondary" onClick={() => void runCommand('agentXray.browserStatus')}>
        Check the set-up
      </Button>
    </>
  );
  return (
    <Empty icon="globe" title={title} actions={actions}>
      {children}
    </Empty>
  );
}

/** Chrome draws its dialogs outside the page, so no frame shows them. */
export function DialogCard({ dialog, sender }: { dialog: PageDialog; sender: Sender }) {
  const [text, setText] = useState('');
  const card = useRef<HTMLDivElement>(null);
  useEffect(() => {
    // Only from the page's own keyboard, since the agent may raise a dialog while the user types elsewhere.
    const isInPage = document.hasFocus() && document.activeElement?.closest('.screen');
    if (isInPage) card.current?.focus();
  }, []);
  const answer = (accept: boolean) => sender.control({ type: 'dialog', accept, text });
  return (
    <div ref={card} tabIndex={-1} class="page-dialog" role="alertdialog" aria-label="The page asks">
      <p class="caption">The page asks</p>
      <p>{dialog.message}</p>
      {dialog.type === 'prompt' && (
        <TextField
          label="Answer"
          value={text}
          onInput={setText}
          onKeyDown={({ key }) => key === 'Enter' && answer(true)}
        />
      )}
      <div class="state-actions">
        <Button onClick={() => answer(true)}>OK</Button>
        <Button appearance="secondary" onClick={() => answer(false)}>
          Cancel
        </Button>
      </div>
    </div>
  );
}
