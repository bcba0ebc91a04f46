/** What stands where the page would be, and what lies over it. */
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { PageDialog, PageList } from '../../src/core/protocol/browser.ts';
import { client, runCommand } from '../bridge/index.ts';
import { Button, Empty, Failed, Icon, stepAmongButtons, TextField } from '../ui/index.ts';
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

/** A card takes the focus from the page's own keyboard and gives it back. The user may be typing elsewhere instead. */
function useKeysOfPage(selector?: string) {
  const card = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const [element, keyboard] = [card.current, document.activeElement];
    if (!element || !document.hasFocus() || !(keyboard instanceof HTMLElement) || !keyboard.closest('.screen')) return;
    ((selector && element.querySelector<HTMLElement>(selector)) || element).focus();
    return () => {
      if (element.matches(':focus-within')) keyboard.focus({ preventScroll: true });
    };
  }, []);
  return card;
}

/** Stands for the list of a `<select>`, which no frame shows. */
export function ListCard({ list, sender }: { list: PageList; sender: Sender }) {
  const card = useKeysOfPage('[aria-selected="true"]:enabled');
  const choose = (position?: number) => sender.control({ type: 'choose', position });
  const handleKey = (event: KeyboardEvent) => (event.key === 'Escape' ? choose() : stepAmongButtons(event));
  return (
    <div ref={card} tabIndex={-1} class="page-dialog" role="dialog" aria-label={list.label} onKeyDown={handleKey}>
      <p class="caption clip">{list.label}</p>
      <div class="page-list" role="listbox" aria-label={list.label}>
        {list.options.map(({ label, isSelected, isDisabled }, position) => (
          <button
            key={position}
            type="button"
            role="option"
            class="row"
            aria-selected={isSelected}
            disabled={isDisabled}
            onClick={() => choose(position)}
          >
            <Icon name={isSelected ? 'check' : 'blank'} />
            <span class="clip">{label}</span>
          </button>
        ))}
      </div>
    </div>
  );
}

/** Chrome draws its dialogs outside the page, so no frame shows them. */
export function DialogCard({ dialog, sender }: { dialog: PageDialog; sender: Sender }) {
  const [text, setText] = useState(dialog.defaultPrompt ?? '');
  const card = useKeysOfPage();
  const isAlert = dialog.type === 'alert';
  const caption = isAlert ? 'The page says' : 'The page asks';
  const answer = (accept: boolean) => sender.control({ type: 'dialog', accept, text });
  function handleKey({ key, target }: KeyboardEvent): void {
    if (key === 'Escape') answer(false);
    if (key === 'Enter' && target === card.current) answer(true);
  }
  return (
    <div ref={card} tabIndex={-1} class="page-dialog" role="alertdialog" aria-label={caption} onKeyDown={handleKey}>
      <p class="caption">{caption}</p>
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
        {!isAlert && (
          <Button appearance="secondary" onClick={() => answer(false)}>
            Cancel
          </Button>
        )}
      </div>
    </div>
  );
}
