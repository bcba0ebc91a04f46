import { useMemo, useRef } from 'preact/hooks';
import type { Opened } from '../../src/core/protocol/page.ts';
import { setFocus, useFocus } from '../bridge/index.ts';
import { Busy, Button, Icon, IconButton, Note } from '../ui/index.ts';
import { Shell } from '../xray/shell.tsx';
import './page.css';
import type { PageHost } from './page-host.ts';
import { hasPart, readPart, unpack, unpackText } from './parts.ts';
import { useTheme } from './theme.ts';
import { type Source, sourceOf, useDrop, useFiles } from './use-files.ts';

const OWN: Source = {
  name: 'this page',
  async read() {
    const [bytes, prices] = await Promise.all([unpack('recording'), unpackText('prices')]);
    return { bytes, own: { prices: JSON.parse(prices) as unknown } };
  },
};
const DEMO: Source = { name: 'the demo', read: () => ({ bytes: readPart('demo') }) };

export function Page({ host }: { host: PageHost }) {
  const { sessionId } = useFocus();
  const { sessions, reading, problems, open, dismiss } = useFiles(host, hasPart('recording') ? OWN : undefined);
  const isDragging = useDrop((files) => open(files.map(sourceOf)));
  const { isDark, toggle } = useTheme();
  const picker = useRef<HTMLInputElement>(null);
  const choose = () => picker.current?.click();
  const shown = sessions.find(({ id }) => id === sessionId);
  const shell = useMemo(() => <Shell />, []);

  return (
    <div class="page" data-dragging={isDragging || undefined}>
      <header class="page-top">
        <div class="page-bar row">
          <Title sessions={sessions} shown={shown} />
          <span class="spacer" />
          <IconButton icon="folder-opened" label="Open a file…" onClick={choose}>
            Open a file…
          </IconButton>
          <IconButton icon="color-mode" label={`Use the ${isDark ? 'light' : 'dark'} theme`} onClick={toggle} />
          <input
            ref={picker}
            type="file"
            multiple
            hidden
            onChange={({ currentTarget: input }) => {
              open([...(input.files ?? [])].map(sourceOf));
              // So that the same file can be chosen again.
              input.value = '';
            }}
          />
        </div>
        {shown && reading !== undefined && (
          <div class="page-message row" role="status">
            <Icon name="loading" spin /> Reading {reading}…
          </div>
        )}
        {problems.length > 0 && (
          <div class="page-message row">
            <div class="stack spacer" role="alert">
              {problems.map(({ tone, text }, at) => (
                <Note key={at} tone={tone}>
                  {text}
                </Note>
              ))}
            </div>
            <IconButton icon="close" label="Dismiss" onClick={dismiss} />
          </div>
        )}
      </header>
      {shown ? (
        shell
      ) : (
        <main class="view">
          {reading === undefined ? (
            <Start choose={choose} openDemo={hasPart('demo') ? () => open([DEMO]) : undefined} />
          ) : (
            <Busy label={`Reading ${reading}…`} />
          )}
        </main>
      )}
    </div>
  );
}

function Title({ sessions, shown }: { sessions: Opened[]; shown: Opened | undefined }) {
  if (!shown) return <h1 class="page-product">Agent X-ray</h1>;
  return (
    <>
      <span class="page-product">Agent X-ray</span>
      <h1 class={sessions.length > 1 ? 'sr-only' : 'page-title clip'} title={shown.title}>
        {shown.title}
      </h1>
      {sessions.length > 1 && (
        <select
          class="field page-sessions"
          aria-label="Session"
          value={shown.id}
          onChange={(event) => setFocus({ sessionId: event.currentTarget.value })}
        >
          {sessions.map(({ id, title }, at) => (
            <option key={id} value={id}>
              {at + 1}. {title}
            </option>
          ))}
        </select>
      )}
    </>
  );
}

function Start({ choose, openDemo }: { choose: () => void; openDemo?: () => void }) {
  return (
    <div class="page-start">
      <h2>See what your agent sent, and what it cost</h2>
      <div class="page-target">
        <Icon name="inbox" />
        <p class="strong">Drop a file here</p>
        <p class="muted">
          It can be a HAR file, a VCR cassette, a log of Claude Code, Codex, Gemini CLI or pi, an OpenTelemetry trace, a
          recording or a shared page.
        </p>
        <div class="state-actions">
          <Button onClick={choose}>Choose a file…</Button>
          {openDemo && (
            <Button appearance="secondary" onClick={openDemo}>
              Open the demo’s run (scripted)
            </Button>
          )}
        </div>
      </div>
      <p class="muted">Your file is read in this browser. The page loads nothing and sends nothing.</p>
    </div>
  );
}
