import type { FileRow } from '../../../src/core/views/files/queries.ts';
import { Cell, formatBytes, Icon, type RowLook, VirtualList } from '../../ui/index.ts';

const ROW_PX = 22;
const ICONS = { markdown: 'markdown', text: 'file', image: 'file-media', pdf: 'file-pdf', binary: 'file-binary' };

const LAYERS: Record<FileRow['layer'], { kind: string; order: number; note?: string }> = {
  session: { kind: 'file', order: 0 },
  draft: { kind: 'subagent', order: 1, note: 'not handed back yet' },
  memory: { kind: 'memory', order: 2, note: 'long-term' },
  bundled: { kind: 'other', order: 3 },
};

const COLUMNS = [
  { title: 'File', class: 'list-main' },
  { title: 'Last written by', class: 'file-author' },
  { title: 'Turn', class: 'file-turn number' },
  { title: 'Size', class: 'file-size number' },
];

/** The session's own work first, and of that the files at the root, where a review is. */
export function inListOrder(files: FileRow[]): FileRow[] {
  const isNested = ({ path }: FileRow) => Number(path.lastIndexOf('/') > 0);
  return files.toSorted((a, b) => LAYERS[a.layer].order - LAYERS[b.layer].order || isNested(a) - isNested(b));
}

export function FileName({ file }: { file: FileRow }) {
  const nameStart = file.path.lastIndexOf('/') + 1;
  return (
    <span class="file-name" data-kind={LAYERS[file.layer].kind} title={file.path}>
      <span class="kind-text">
        <Icon name={ICONS[file.type]} />
      </span>
      <span class="clip muted file-folder">{file.path.slice(0, nameStart)}</span>
      <span class="clip">{file.path.slice(nameStart)}</span>
    </span>
  );
}

function lookOf(file: FileRow): RowLook {
  const cells = (
    <>
      <Cell class="list-main">
        <FileName file={file} />
        <span class="muted">{LAYERS[file.layer].note}</span>
      </Cell>
      <Cell class="file-author clip muted">{file.layer === 'bundled' ? 'bundled' : file.author}</Cell>
      <Cell class="file-turn number muted">{file.turn}</Cell>
      <Cell class="file-size number">{formatBytes(file.sizeBytes)}</Cell>
    </>
  );
  return { cells };
}

interface FileListProps {
  files: FileRow[];
  selected: FileRow;
  onSelect: (file: FileRow) => void;
  onRead: () => void;
}

export function FileList({ files, selected, onSelect, onRead }: FileListProps) {
  return (
    <div
      class="file-list pane"
      style={{ height: `${(files.length + 1) * ROW_PX + 1}px` }}
      onDblClick={onRead}
      onKeyDown={(event) => event.key === 'Enter' && onRead()}
    >
      <VirtualList
        label="Files"
        columns={COLUMNS}
        count={files.length}
        selected={files.indexOf(selected)}
        onSelect={(index) => onSelect(files[index] ?? selected)}
        rowAt={(index) => files[index]}
        lookOf={lookOf}
      />
    </div>
  );
}
