/** Where the editor opens a text or a diff in a tab, the page has a dialog. */
import { structuredPatch } from 'diff';
import { type ComponentChild, render } from 'preact';
import { formatCount, IconButton, Note } from '../ui/index.ts';

const DIFF_TIMEOUT_MS = 2000;
const KEPT_CHARS = 120;
/** Only the blocks in sight are laid out, so a text of megabytes opens at once. */
const BLOCK = /[^]{1,20000}.{0,20000}\n?/gu;

export function showText({ title, text }: { title: string; text: string }): void {
  show(title, text === '' ? <Note>The text is empty.</Note> : <Text text={text} />);
}

export function showDiff({ title, before, after }: { title: string; before: string; after: string }): void {
  show(title, <Diff before={before} after={after} />);
}

/** The browser's own dialog keeps the keyboard inside, closes on Escape, and gives the focus back. */
function show(title: string, content: ComponentChild): void {
  const dialog = Object.assign(document.createElement('dialog'), { className: 'page-dialog', ariaLabel: title });
  dialog.addEventListener('close', () => dialog.remove());
  render(
    <>
      <div class="toolbar">
        <h2 class="title clip spacer">{title}</h2>
        <IconButton icon="close" label="Close" onClick={() => dialog.close()} />
      </div>
      <div class="page-dialog-body" role="group" aria-label="Text" tabIndex={0} autofocus>
        {content}
      </div>
    </>,
    dialog,
  );
  document.body.appendChild(dialog).showModal();
}

function Text({ text }: { text: string }) {
  return (
    <>
      {text.match(BLOCK)?.map((block, at) => (
        <pre key={at}>{block}</pre>
      ))}
    </>
  );
}

function Diff({ before, after }: { before: string; after: string }) {
  if (before === after) return <Note>The two texts are the same.</Note>;
  const patch = structuredPatch('', '', before, after, '', '', { context: 4, timeout: DIFF_TIMEOUT_MS });
  if (!patch) {
    return (
      <>
        <Note>The two texts differ in too many places to line them up, so here is each one whole.</Note>
        <h3 class="caption">Before</h3>
        <Text text={before} />
        <h3 class="caption">After</h3>
        <Text text={after} />
      </>
    );
  }
  return (
    <>
      {patch.hunks.map(({ oldStart, newStart, lines }) => (
        <div key={oldStart}>
          <h3 class="caption">
            From line {oldStart}
            {newStart !== oldStart && `, now ${newStart}`}
          </h3>
          {lines.map((line, at) => (
            <Line key={at} line={line} other={counterpartOf(lines, at)} />
          ))}
        </div>
      ))}
    </>
  );
}

/** Where one line was replaced by one, the other of the two. */
function counterpartOf(lines: string[], at: number): string | undefined {
  const first = lines[at]?.[0] === '+' ? at - 1 : at;
  const signs = [-1, 0, 1, 2].map((step) => lines[first + step]?.[0] ?? ' ').join('');
  return /^[^-]-\+[^+]$/.test(signs) ? lines[first === at ? at + 1 : first] : undefined;
}

/** `line` begins with its sign. A prompt is often one long line, so the part that differs from `other` is marked. */
function Line({ line, other = '' }: { line: string; other?: string }) {
  if (line.startsWith('\\')) return null;
  let [start, end] = [1, 0];
  const shorter = Math.min(line.length, other.length);
  while (start < shorter && line[start] === other[start]) start++;
  while (start + end < shorter && line.at(-1 - end) === other.at(-1 - end)) end++;
  const tone = { '+': 'good', '-': 'error' }[line[0] ?? ''];
  const middle = line.slice(start, line.length - end);
  return (
    <pre class="page-line" data-tone={tone}>
      {line[0]} <Unchanged text={line.slice(1, start)} />
      {!tone ? <Unchanged text={middle} /> : other === '' ? middle : <mark>{middle}</mark>}
      <Unchanged text={line.slice(line.length - end)} />
    </pre>
  );
}

/** Only its two ends, if it is long, or it would push what changed out of sight. */
function Unchanged({ text }: { text: string }) {
  if (text.length <= 3 * KEPT_CHARS) return <>{text}</>;
  return (
    <>
      {text.slice(0, KEPT_CHARS)}
      <i> … {formatCount(text.length - 2 * KEPT_CHARS)} unchanged characters … </i>
      {text.slice(-KEPT_CHARS)}
    </>
  );
}
