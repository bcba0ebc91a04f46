import { useState } from 'preact/hooks';
import type { TurnFile } from '../../src/core/views/chat/views.ts';
import { useQuery } from '../bridge/index.ts';
import { Icon, IconButton, LinkButton } from '../ui/index.ts';
import { command, useSession } from './session.ts';

const SHOWN_FILES = 6;

const isMemory = ({ path }: TurnFile) => path.startsWith('/memories/');

/** The files that a turn wrote, as they are now. */
export function WrittenFiles({ files }: { files: TurnFile[] }) {
  const { sessionId, can } = useSession();
  const [showsAll, setShowsAll] = useState(false);
  // Any session may delete a memory, and this one's log hears of it only at its next turn.
  const memory = useQuery('memory.list', can.configure && files.some(isMemory) ? {} : null).value;
  const isGone = (file: TurnFile) =>
    memory && isMemory(file) ? !memory.some(({ path }) => path === file.path) : file.isDeleted;
  const shown = showsAll ? files : files.slice(0, SHOWN_FILES);

  return (
    <div class="turn-files" role="group" aria-label="Files written">
      {shown.map((file) => {
        const { path, writtenAs } = file;
        return isGone(file) ? (
          <span key={path} class="tool-button muted" title={`${path} has been deleted`}>
            <Icon name="trash" label="Deleted" />
            <s>{path}</s>
          </span>
        ) : (
          <IconButton
            key={path}
            icon="file"
            label={`Open ${path}${writtenAs ? `, which was written as ${writtenAs}` : ''}`}
            onClick={() => command('files.open', { sessionId, path })}
          >
            {path}
          </IconButton>
        );
      })}
      {shown.length < files.length && (
        <LinkButton onClick={() => setShowsAll(true)}>Show all {files.length}</LinkButton>
      )}
    </div>
  );
}
