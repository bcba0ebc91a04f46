import './browser.css';
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { BrowserView } from '../../src/core/protocol/browser.ts';
import { setFocus, useFocus, useQuery } from '../bridge/index.ts';
import { Badge, Busy, Button, Empty, Failed, Icon, IconButton, LinkButton, Note, type Tone } from '../ui/index.ts';
import { Feed } from './feed.tsx';
import { Screen } from './screen.tsx';
import { DialogCard, ListCard, NoPage, Still } from './stage.tsx';
import { PageTabs, Toolbar } from './toolbar.tsx';
import { useBrowser, usePageVisible } from './use-browser.ts';
import { useSender } from './use-sender.ts';

const MODES = {
  loading: { label: 'loading', tone: 'neutral' },
  none: { label: 'not opened yet', tone: 'neutral' },
  starting: { label: 'starting', tone: 'neutral' },
  live: { label: 'live', tone: 'good' },
  retrying: { label: 'reconnecting', tone: 'warning' },
  paused: { label: 'paused', tone: 'warning' },
  closed: { label: 'closed', tone: 'neutral' },
  failed: { label: 'failed', tone: 'error' },
  recorded: { label: 'recorded', tone: 'neutral' },
} satisfies Record<string, { label: string; tone: Tone }>;

type Mode = keyof typeof MODES;

function modeOf(view: BrowserView | undefined, isPaused: boolean, hasSteps: boolean): Mode {
  if (isPaused) return 'paused';
  if (!view) return 'loading';
  if (view.phase === 'open') return view.problem ? 'retrying' : 'live';
  // A browser ends with its daemon, and the next one knows of it only from the log.
  return view.phase === 'none' && hasSteps ? 'closed' : view.phase;
}

export function BrowserPanel() {
  const { sessionId } = useFocus();
  return (
    <main class="browser view">
      {sessionId === null ? (
        <NoPage title="No session is open">
          Each session has a browser of its own, which you can watch and use here.
        </NoPage>
      ) : (
        <SessionPage key={sessionId} sessionId={sessionId} />
      )}
    </main>
  );
}

function SessionPage({ sessionId }: { sessionId: string }) {
  const { selection, selectedAt } = useFocus();
  const [isPaused, setPaused] = useState(false);
  const isVisible = usePageVisible();
  const can = useQuery('session.status', { sessionId }).value?.can;
  // An opened recording never goes on, and its times are by another machine's clock.
  const chosen = selection && { seq: selection.seq, selectedAt: can?.grow === false ? undefined : selectedAt };
  const { value: step, busy } = useQuery('browser.step', { sessionId, ...chosen });
  const isHeld = Boolean(selection && step?.isChosen);
  const canOpen = can?.configure === true;
  const isPast = can !== undefined && (!canOpen || isHeld);
  const view = useBrowser(sessionId, canOpen && isVisible && !isPaused && !isPast);
  const sender = useSender(sessionId);

  const mode = isPast ? 'recorded' : modeOf(view, isPaused || !isVisible, step?.page !== undefined);
  const isLive = mode === 'live' || mode === 'retrying';
  const page = (isPast ? undefined : view?.page) ?? step?.page;
  const { tabs, dialog, list } = (isLive && view?.page) || {};
  const resume = () => {
    setPaused(false);
    setFocus({ selection: null });
  };
  const open = (url: string) => {
    resume();
    sender.control({ type: 'open', url });
  };
  const reopen = page && (() => open(page.url));

  function stage(): ComponentChildren {
    const still = step?.stillHash && <Still hash={step.stillHash} />;
    switch (mode) {
      case 'loading':
        return <Busy />;
      case 'starting':
        return <Busy label="Starting Chrome…" />;
      case 'none':
        return (
          <NoPage title="No page yet">
            The browser starts when the agent opens a page, or when you enter an address.
          </NoPage>
        );
      case 'failed':
        return <Failed title="The browser is not running" error={view?.problem} onRetry={reopen} />;
      case 'closed':
        return still || <Empty icon="globe" title="The browser is closed" />;
      case 'recorded':
        return (
          still || (
            <Empty icon="globe" title="No page yet">
              The page appears here after each browser command.
            </Empty>
          )
        );
      case 'paused':
        return (
          view?.frame && <img class="still" src={`data:image/jpeg;base64,${view.frame.jpeg}`} alt="The paused page" />
        );
      case 'live':
      case 'retrying':
        return view?.frame ? (
          <Screen frame={view.frame} send={(input) => sender.input(input)} />
        ) : (
          <Busy label="Connecting…" />
        );
    }
  }

  const problem = mode === 'failed' ? undefined : (sender.error ?? (mode === 'retrying' ? view?.problem : undefined));
  return (
    <>
      <Toolbar
        {...{ view, isLive, canOpen, isPaused, sender }}
        url={page?.url ?? ''}
        onPause={setPaused}
        onOpen={open}
      />
      <div class="browser-body pane">
        <section class="viewport pane" data-mode={mode} data-size={view?.size}>
          <header class="toolbar">
            <span role="status" class="viewport-mode">
              {isPast && step ? (
                <Badge tone={isHeld ? 'warning' : 'neutral'} icon={isHeld ? 'history' : undefined}>
                  step {step.position + 1} of {step.total}
                </Badge>
              ) : (
                <Badge tone={MODES[mode].tone}>{MODES[mode].label}</Badge>
              )}
            </span>
            {page?.title && <h1 class={tabs ? 'sr-only' : 'clip'}>{page.title}</h1>}
            {tabs && <PageTabs tabs={tabs} sender={sender} />}
            {sender.busy && <Icon name="loading" label="Loading" spin />}
            <span class="spacer" />
            {mode === 'paused' && <LinkButton onClick={resume}>Resume</LinkButton>}
            {isHeld && <Button onClick={resume}>{canOpen ? 'Back to live' : 'Go to the latest'}</Button>}
            {mode === 'closed' && reopen && <LinkButton onClick={reopen}>Open it again</LinkButton>}
          </header>
          {problem && (
            <div class="toolbar viewport-problem" role="alert">
              <Note tone={sender.error ? 'error' : 'warning'}>{problem}</Note>
              <span class="spacer" />
              {sender.error && <IconButton icon="close" label="Dismiss" onClick={() => sender.dismiss()} />}
            </div>
          )}
          <div class="stage pane">
            {stage()}
            {dialog && <DialogCard key={dialog.message} dialog={dialog} sender={sender} />}
            {list && <ListCard key={list.label} list={list} sender={sender} />}
          </div>
        </section>
        <Feed sessionId={sessionId} isFollowing={!selection || !(isHeld || busy)} />
      </div>
    </>
  );
}
