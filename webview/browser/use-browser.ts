import { useEffect, useState } from 'preact/hooks';
import type { BrowserView } from '../../src/core/protocol/browser.ts';
import { act } from '../bridge/index.ts';

const RETRY_MS = 1000;

export function usePageVisible(): boolean {
  const [isVisible, setVisible] = useState(!document.hidden);
  useEffect(() => {
    const update = () => setVisible(!document.hidden);
    document.addEventListener('visibilitychange', update);
    return () => document.removeEventListener('visibilitychange', update);
  }, []);
  return isVisible;
}

/** Asks for the next view as soon as it has one. Frames flow only while it asks, and never faster than it draws. */
export function useBrowser(sessionId: string, isWatching: boolean): BrowserView | undefined {
  const [view, setView] = useState<BrowserView>();
  useEffect(() => {
    const stopper = new AbortController();
    async function watch(seen: BrowserView | undefined): Promise<void> {
      for (let last = seen; !stopper.signal.aborted; ) {
        last = await nextView(sessionId, last);
        if (!stopper.signal.aborted) setView(last);
      }
    }
    if (isWatching) void watch(view);
    return () => stopper.abort();
  }, [sessionId, isWatching]);
  return view;
}

async function nextView(sessionId: string, last: BrowserView | undefined): Promise<BrowserView> {
  try {
    const next = await act('browser.watch', { sessionId, version: last?.version, frameId: last?.frame?.id });
    // The last page is kept after its browser has gone, so that it can be opened again.
    const page = next.page ?? last?.page;
    return { ...next, page, frame: next.phase === 'open' ? (next.frame ?? last?.frame) : undefined };
  } catch (error) {
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    const phase = last?.phase === 'open' ? 'open' : 'failed';
    return { ...last, version: 'unreached', phase, problem: (error as Error).message };
  }
}
