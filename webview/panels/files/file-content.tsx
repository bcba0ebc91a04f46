/** One file, drawn as what it is. Nothing here loads from anywhere but the session's log. */
import type { ComponentChildren } from 'preact';
import { useCallback, useState } from 'preact/hooks';
import { linkedPath } from '../../../src/core/text/file-links.ts';
import type { FileRow } from '../../../src/core/views/files/queries.ts';
import { client, useQuery } from '../../bridge/index.ts';
import { Empty, Failed, formatBytes, formatCount, LinkButton, Loaded, Markdown, Note, plural } from '../../ui/index.ts';
import { PdfPages } from './pdf-pages.tsx';
import { usePictures } from './pictures.ts';
import { useLoaded } from './use-loaded.ts';

const GLANCE_CHARS = 12_000;
const READER_CHARS = 400_000;
const MAX_LISTED_REFERENCES = 8;
const FRONT_MATTER = /^---\r?\n([\s\S]{0,20000}?)\r?\n---\r?\n/;

export interface ContentProps {
  sessionId: string;
  file: FileRow;
  /** Every file at the same moment, for the links and figures of this one. */
  files: FileRow[];
  asOf: number | undefined;
  isReading: boolean;
  onRead: (path: string) => void;
}

export function FileContent(props: ContentProps) {
  const { file } = props;
  switch (file.type) {
    case 'pdf':
      return <PdfPages key={file.hash} hash={file.hash} />;
    case 'image':
      return <Picture key={file.hash} {...props} />;
    case 'markdown':
    case 'text':
      return <Text {...props} />;
    case 'binary':
      return (
        <Empty icon="file-binary" title="A binary file">
          {formatBytes(file.sizeBytes)} that cannot be shown here. The model sees only its path.
        </Empty>
      );
  }
}

function Body({ children }: { children: ComponentChildren }) {
  return (
    <div class="file-body" role="group" aria-label="Content" tabIndex={0}>
      {children}
    </div>
  );
}

function Picture({ sessionId, file }: ContentProps) {
  const urlOf = usePictures(sessionId);
  const url = useLoaded(file.hash, () => urlOf(file));
  const [isBroken, setBroken] = useState(false);
  if (isBroken) return <Failed error="Its bytes are not a picture that the editor can draw." />;
  return (
    <Loaded query={url}>
      {(source) => (
        <Body>
          <img class="file-picture" src={source} alt={file.path} onError={() => setBroken(true)} />
        </Body>
      )}
    </Loaded>
  );
}

function Text(props: ContentProps) {
  const { sessionId, file, isReading, onRead } = props;
  const { path, hash } = file;
  const maxChars = isReading ? READER_CHARS : GLANCE_CHARS;
  const content = useLoaded(`${hash} ${maxChars}`, () =>
    client.query('files.text', { sessionId, path, hash, maxChars }),
  );
  return (
    <Loaded query={content}>
      {({ text, totalChars }) => (
        <Body>
          <article class="file-page">
            {file.isReview && <UnissuedReferences {...props} />}
            {totalChars === 0 && <p class="muted">This file is empty.</p>}
            {file.type === 'markdown' ? <Prose {...props} text={text} /> : <pre class="file-text">{text}</pre>}
            {text.length < totalChars && (
              <Note>
                {formatCount(totalChars - text.length)} more characters.{' '}
                {isReading ? (
                  'Open it in the editor for the rest.'
                ) : (
                  <LinkButton onClick={() => onRead(path)}>Read on</LinkButton>
                )}
              </Note>
            )}
          </article>
        </Body>
      )}
    </Loaded>
  );
}

function Prose({ sessionId, file, files, text, onRead }: ContentProps & { text: string }) {
  const urlOf = usePictures(sessionId);
  const linked = (href: string) => {
    const path = linkedPath(file.path, href);
    return files.find((other) => other.path === path);
  };
  const pictures = files.flatMap(({ type, path, hash }) => (type === 'image' ? [path, hash] : [])).join();
  const resolveImage = useCallback(
    (source: string) => {
      const picture = linked(source);
      return picture?.type === 'image' ? urlOf(picture) : undefined;
    },
    [pictures],
  );
  function resolveLink(href: string) {
    const target = linked(href);
    return target && (() => onRead(target.path));
  }
  const [opening = '', fields] = FRONT_MATTER.exec(text) ?? [];
  return (
    <>
      {fields && <pre class="file-text file-front-matter">{fields}</pre>}
      <Markdown text={text.slice(opening.length)} resolveImage={resolveImage} resolveLink={resolveLink} />
    </>
  );
}

function UnissuedReferences({ sessionId, file: { path, hash }, asOf }: ContentProps) {
  const { value: found } = useQuery('files.unissued', { sessionId, path, hash, seq: asOf });
  if (!found?.length) return null;
  return (
    <div class="file-flags">
      <Note tone="warning">
        {plural(found.length, 'reference')} that <code>cite</code> never issued
        <ul>
          {found.slice(0, MAX_LISTED_REFERENCES).map(({ start, text, reason }) => (
            <li key={start}>
              <div>“{text}”</div>
              <div class="muted">{reason}</div>
            </li>
          ))}
          {found.length > MAX_LISTED_REFERENCES && <li class="muted">The editor marks them all.</li>}
        </ul>
      </Note>
    </div>
  );
}
