import { useMemo, useState } from 'preact/hooks';
import type { Controls } from '../../src/core/views/chat/views.ts';
import { useQuery } from '../bridge/index.ts';

/** What can be offered for the session. A compaction that is passed to `track` counts from its first moment. */
export function useControls(sessionId: string | null): [Controls, track: (compaction: Promise<unknown>) => void] {
  const logged = useQuery('transcript.controls', sessionId === null ? null : { sessionId }).value;
  const [compacting, setCompacting] = useState<(string | null)[]>([]);
  const isOwn = compacting.includes(sessionId);
  // Each streamed chunk brings a new answer, and the last turn is drawn again only if that says something new.
  const controls = useMemo(
    () => (isOwn || !logged ? { isCompacting: isOwn, canResume: false } : logged),
    [isOwn, JSON.stringify(logged)],
  );

  function track(compaction: Promise<unknown>): void {
    const settle = () => setCompacting((ids) => ids.filter((id) => id !== sessionId));
    setCompacting((ids) => [...ids, sessionId]);
    compaction.then(settle, settle);
  }
  return [controls, track];
}
