import { useEffect, useState } from 'preact/hooks';
import type { BrowserView, PageSize, PageTab } from '../../src/core/protocol/browser.ts';
import { isOwnUrl } from '../../src/core/protocol/own-url.ts';
import { runCommand } from '../bridge/index.ts';
import { Dropdown, IconButton, TextField } from '../ui/index.ts';
import type { Sender } from './use-sender.ts';

const SIZES: { value: PageSize; label: string }[] = [
  { value: 'desktop', label: 'Desktop' },
  { value: 'laptop', label: 'Laptop' },
  { value: 'phone', label: 'Phone' },
];

interface ToolbarProps {
  url: string;
  view: BrowserView | undefined;
  /** The picture is of the page as it is now. */
  isLive: boolean;
  canOpen: boolean;
  isPaused: boolean;
  onPause: (isPaused: boolean) => void;
  onOpen: (url: string) => void;
  sender: Sender;
}

export function Toolbar({ url, view, isLive, canOpen, isPaused, onPause, onOpen, sender }: ToolbarProps) {
  const [draft, setDraft] = useState<string>();
  useEffect(() => setDraft(undefined), [url]);
  const isOpen = view?.phase === 'open';
  const go = (type: 'back' | 'forward' | 'reload') => () => sender.control({ type });

  function handleKey({ key }: KeyboardEvent): void {
    const address = (draft ?? url).trim();
    if (key === 'Enter' && address !== '') onOpen(address);
    if (key === 'Escape') setDraft(undefined);
  }

  return (
    <div class="toolbar browser-toolbar" role="toolbar" aria-label="Browser">
      <IconButton icon="arrow-left" label="Back" disabled={!isLive || !view?.page?.canGoBack} onClick={go('back')} />
      <IconButton
        icon="arrow-right"
        label="Forward"
        disabled={!isLive || !view?.page?.canGoForward}
        onClick={go('forward')}
      />
      <IconButton icon="refresh" label="Reload" disabled={!isLive} onClick={go('reload')} />
      <TextField
        label="Address"
        placeholder={canOpen ? 'Enter an address or a file’s path' : ''}
        value={draft ?? url}
        disabled={!canOpen}
        onInput={setDraft}
        onKeyDown={handleKey}
      />
      <Dropdown
        label="Page size"
        value={view?.size ?? 'laptop'}
        options={SIZES}
        disabled={!isLive}
        onChange={(size) => sender.control({ type: 'resize', size })}
      />
      <IconButton
        icon="debug-pause"
        label="Pause the picture"
        pressed={isPaused}
        disabled={!isOpen && !isPaused}
        onClick={() => onPause(!isPaused)}
      />
      <IconButton
        icon="link-external"
        label="Open in your own browser"
        disabled={!/^https?:/.test(url) || isOwnUrl(url)}
        onClick={() => void runCommand('agentXray.openPageExternally', url)}
      />
      <IconButton
        icon="close"
        label="Close the browser"
        disabled={!isOpen}
        onClick={() => {
          onPause(false);
          sender.close();
        }}
      />
    </div>
  );
}

/** The agent and the user are always on the same tab. */
export function PageTabs({ tabs, sender }: { tabs: PageTab[]; sender: Sender }) {
  return (
    <nav class="page-tabs" aria-label="Tabs">
      {tabs.map(({ id, title, isActive }) => (
        <span key={id} class="page-tab" data-active={isActive}>
          <IconButton
            icon="globe"
            label={title}
            pressed={isActive}
            onClick={() => sender.control({ type: 'showTab', id })}
          >
            {title || id}
          </IconButton>
          <IconButton
            icon="close"
            label={`Close the tab ${title}`}
            onClick={() => sender.control({ type: 'closeTab', id })}
          />
        </span>
      ))}
    </nav>
  );
}
