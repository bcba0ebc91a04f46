import './struck-note.css';
import { useQuery } from '../bridge/index.ts';
import { Icon } from '../ui/index.ts';

/** Says what was taken out of a session before it was shared. Most sessions have no such line. */
export function StruckNote({ sessionId }: { sessionId: string }) {
  const { value = [] } = useQuery('share.struck', { sessionId });
  if (value.length === 0) return null;
  return (
    <p class="struck-note" role="note">
      <Icon name="eye-closed" />
      <span>{value.join(' ')}</span>
    </p>
  );
}
