import './files.css';
import { useEffect, useRef } from 'preact/hooks';
import { READ_FILE_ROW } from '../../../src/core/text/file-links.ts';
import type { FileRow, FileList as Listed } from '../../../src/core/views/files/queries.ts';
import { canRun, runCommand, setFocus, useChoice, useFocus, useJump, useQuery } from '../../bridge/index.ts';
import { Empty, IconButton, Loaded } from '../../ui/index.ts';
import { EditorButton } from '../editor-button.tsx';
import { AsOf } from '../parts/frame.tsx';
import type { PanelProps } from '../props.ts';
import { FileContent } from './file-content.tsx';
import { FileList, FileName, inListOrder } from './file-list.tsx';

interface Choice {
  path?: string;
  /** A subagent's draft may have the path of another file. */
  isDraft?: boolean;
  isReading?: boolean;
  /** The moment at which it was made. At another, the file that the selected event is about takes its place. */
  asOf?: number;
}

export function Files({ sessionId }: PanelProps) {
  const focus = useFocus();
  const jumpId = useJump('files')?.id;
  const [choice, setChoice] = useChoice<Choice>('files', sessionId, {});
  const asked = focus.selection?.row?.startsWith(READ_FILE_ROW) ? focus.selection.row : undefined;
  const selection = asked ? undefined : (focus.selection ?? undefined);
  const list = useQuery('files.list', { sessionId, selection });
  const { touched, asOf } = list.value ?? {};

  useEffect(() => {
    if (!asked) return;
    setChoice({ path: asked.slice(READ_FILE_ROW.length), isReading: true });
    setFocus({ selection: null });
  }, [asked]);
  useEffect(() => {
    if (asked || list.busy || !touched || choice.asOf === asOf) return;
    setChoice({ path: touched, isDraft: true, isReading: choice.isReading, asOf });
  }, [touched, asOf, list.busy, jumpId]);

  return (
    <Loaded query={list}>
      {(value) => (
        <>
          <Browser key={jumpId} sessionId={sessionId} list={value} choice={choice} onChoose={setChoice} />
          <AsOf moment={value.moment} />
        </>
      )}
    </Loaded>
  );
}

function Browser(props: { sessionId: string; list: Listed; choice: Choice; onChoose: (choice: Choice) => void }) {
  const { sessionId, list, choice, onChoose } = props;
  const root = useRef<HTMLDivElement>(null);
  const files = inListOrder(list.files);
  const named = files.filter(({ path }) => path === choice.path);
  const chosen = choice.isDraft ? named.at(-1) : named[0];
  const [newestReview] = files.filter(({ isReview }) => isReview).sort((a, b) => b.seq - a.seq);
  const file = chosen ?? newestReview ?? files[0];
  const isReading = chosen !== undefined && choice.isReading === true;
  if (!file) return <NoFiles list={list} />;

  function show({ path, layer }: Pick<FileRow, 'path'> & Partial<FileRow>, reading: boolean): void {
    onChoose({ path, isDraft: layer === 'draft', isReading: reading, asOf: list.asOf });
    // What had the keyboard is about to go.
    const next = reading ? '.file-viewer' : '.list';
    if (reading || isReading) setTimeout(() => root.current?.querySelector<HTMLElement>(next)?.focus());
  }

  return (
    <div ref={root} class="files pane" onKeyDown={(event) => event.key === 'Escape' && isReading && show(file, false)}>
      {!isReading && (
        <FileList
          files={files}
          selected={file}
          onSelect={(next) => show(next, false)}
          onRead={() => show(file, true)}
        />
      )}
      <section
        class="file-viewer pane"
        aria-label={isReading ? 'Reader' : 'Preview'}
        data-reading={isReading}
        tabIndex={-1}
      >
        <div class="toolbar file-toolbar">
          {isReading && (
            <IconButton icon="arrow-left" label="Back to the list (Escape)" onClick={() => show(file, false)} />
          )}
          <FileName file={file} />
          <span class="spacer" />
          {!isReading && (
            <IconButton icon="book" label="Read (Enter)" onClick={() => show(file, true)}>
              Read
            </IconButton>
          )}
          <Actions sessionId={sessionId} file={file} seq={list.asOf} />
        </div>
        <FileContent
          key={file.path}
          {...{ sessionId, file, files, isReading }}
          asOf={list.asOf}
          onRead={(path) => show({ path }, true)}
        />
      </section>
    </div>
  );
}

function Actions({ sessionId, file, seq }: { sessionId: string; file: FileRow; seq: number | undefined }) {
  const action = (command: string, icon: string, label: string) =>
    canRun(command) && (
      <EditorButton
        iconOnly
        {...{ icon, label }}
        open={() => runCommand(command, { sessionId, path: file.path, seq })}
      />
    );
  const isText = file.mimeType === undefined;
  return (
    <>
      <IconButton
        icon="history"
        label="Go to the event that wrote it"
        onClick={() => setFocus({ tab: 'events', selection: file.written ?? { seq: file.seq } })}
      />
      {file.layer !== 'draft' && (
        <>
          {isText && action('agentXray.files.diff', 'diff', 'Compare with the previous turn')}
          {isText && action('agentXray.files.open', 'go-to-file', 'Open in the editor')}
          {file.isReview
            ? action('agentXray.exportReview', 'export', 'Export the review with its figures')
            : action('agentXray.files.save', 'save', 'Save to disk')}
        </>
      )}
    </>
  );
}

function NoFiles({ list }: { list: Listed }) {
  return (
    <Empty icon="files" title={list.asOf === undefined ? 'No files yet' : 'No files at that point'}>
      The notes, papers and figures that the agent keeps appear here. In a chat of your own, add yours under Agent Files
      in the Explorer.
    </Empty>
  );
}
