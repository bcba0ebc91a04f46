import { Fragment } from 'preact';
import { useState } from 'preact/hooks';
import type { TrialRow } from '../../../src/core/views/trials/views.ts';
import { useQuery } from '../../bridge/index.ts';
import { Badge, formatCount, Icon, LinkButton, Loaded, Note, oneLine, plural, stepTo } from '../../ui/index.ts';
import type { EditorProps } from './json-editor.tsx';

const FIRST_ROWS = 100;
const MOST_OPEN_TOOLS = 4;
const DOWN = { back: 'ArrowUp', forward: 'ArrowDown', page: 10 };
const GROUPS = { system: 'System prompt', tool: 'Tool schemas', message: 'Messages' };

type Kind = TrialRow['kind'];

export function RequestRows(props: EditorProps) {
  const { sessionId, seq, edit } = props;
  const query = useQuery('trial.draft', { sessionId, seq, json: edit.json });
  return (
    <Loaded query={query}>
      {({ rows, fault }) =>
        rows.length > 0 ? (
          <RowList {...props} rows={rows} />
        ) : (
          <Note>
            {fault ? 'The rows come back once the JSON is mended.' : 'This request can be edited only as JSON.'}
          </Note>
        )
      }
    </Loaded>
  );
}

/** The list is one stop of the Tab key for each of a line's two controls, and the arrow keys move between lines. */
function stepAmongLines(event: KeyboardEvent): void {
  const target = event.target as HTMLElement;
  if (!target.parentElement?.matches('.trial-line')) return;
  const peers = [
    ...(event.currentTarget as HTMLElement).querySelectorAll<HTMLElement>(`.trial-line > ${target.tagName}`),
  ];
  peers[stepTo(event, peers.indexOf(target), peers.length, DOWN) ?? -1]?.focus();
}

function RowList({ rows, ...props }: EditorProps & { rows: TrialRow[] }) {
  const { edit, onChange } = props;
  const [openKey, setOpenKey] = useState<string>();
  const [cursor, setCursor] = useState<string>();
  const [folded, setFolded] = useState<Partial<Record<Kind, boolean>>>({});
  const [limit, setLimit] = useState(FIRST_ROWS);

  const named = new Set(edit.off);
  const off = new Set(rows.flatMap(({ key, link }) => (named.has(key) ? link : [])));
  function toggle(some: TrialRow[], isOn: boolean): void {
    const links = new Set(some.map(({ link }) => link));
    onChange({ ...edit, off: isOn ? [...off].filter((link) => !links.has(link)) : [...new Set([...off, ...links])] });
  }
  const texts = Object.entries(edit.texts);
  const editedText = ({ key }: TrialRow) => texts.find(([field]) => `${field}/`.startsWith(`${key}/`))?.[1];

  const groups = [...Map.groupBy(rows, ({ kind }) => kind)];
  const stop = cursor && (cursor in GROUPS || rows.some(({ key }) => key === cursor)) ? cursor : groups[0]?.[0];
  const focusing = (key: string) => ({ tabIndex: key === stop ? 0 : -1, onFocus: () => setCursor(key) });

  return (
    <div class="trial-rows" role="group" aria-label="Rows to send" onKeyDown={stepAmongLines}>
      {groups.map(([kind, all]) => {
        const on = all.filter(({ link }) => !off.has(link));
        const isFolded = folded[kind] ?? (kind === 'tool' && all.length > MOST_OPEN_TOOLS);
        return (
          <Fragment key={kind}>
            <div class="trial-line trial-group hoverable">
              <input
                type="checkbox"
                aria-label={`Send all: ${GROUPS[kind]}`}
                checked={on.length > 0}
                indeterminate={on.length > 0 && on.length < all.length}
                onChange={() => toggle(all, on.length < all.length)}
                {...focusing(kind)}
              />
              <button
                type="button"
                aria-expanded={!isFolded}
                onClick={() => {
                  setCursor(kind);
                  setFolded({ ...folded, [kind]: !isFolded });
                }}
                {...focusing(kind)}
              >
                <Icon name={isFolded ? 'chevron-right' : 'chevron-down'} />
                <span class="strong">{GROUPS[kind]}</span>
                <span class="muted spacer">
                  {on.length < all.length && `${formatCount(on.length)} of `}
                  {formatCount(all.length)}
                </span>
              </button>
            </div>
            {!isFolded && all.length > limit && (
              <div class="trial-more">
                <LinkButton onClick={() => setLimit(limit * 4)}>
                  Show more of the {plural(all.length - limit, 'earlier row')}
                </LinkButton>
              </div>
            )}
            {(isFolded ? [] : all.slice(-limit)).map((row) => {
              const [isOff, edited] = [off.has(row.link), editedText(row)];
              return (
                <Fragment key={row.key}>
                  <div class="trial-line hoverable" data-off={isOff}>
                    <input
                      type="checkbox"
                      aria-label={`Send ${row.label}: ${row.preview}`}
                      checked={!isOff}
                      onChange={() => toggle([row], isOff)}
                      {...focusing(row.key)}
                    />
                    <button
                      type="button"
                      aria-expanded={row.key === openKey}
                      onClick={() => setOpenKey(row.key === openKey ? undefined : row.key)}
                      {...focusing(row.key)}
                    >
                      <Icon name={row.key === openKey ? 'chevron-down' : 'chevron-right'} />
                      <span class="trial-label clip">{row.label}</span>
                      <span class="muted clip spacer">{edited === undefined ? row.preview : oneLine(edited)}</span>
                      {edited === undefined ? (
                        <span class="number muted" title="Estimated tokens">
                          {row.estimatedTokens > 0 && `~${formatCount(row.estimatedTokens)}`}
                        </span>
                      ) : (
                        <Badge tone="warning">edited</Badge>
                      )}
                    </button>
                  </div>
                  {row.key === openKey && <RowTexts {...props} row={row} isOff={isOff} />}
                </Fragment>
              );
            })}
          </Fragment>
        );
      })}
    </div>
  );
}

function RowTexts({ sessionId, seq, edit, onChange, row, isOff }: EditorProps & { row: TrialRow; isOff: boolean }) {
  const query = useQuery('trial.row', { sessionId, seq, json: edit.json, key: row.key });
  function type(key: string, recorded: string, value: string): void {
    const { [key]: _, ...others } = edit.texts;
    // A text area turns every line break into a line feed.
    onChange({ ...edit, texts: value === recorded.replace(/\r\n?/g, '\n') ? others : { ...others, [key]: value } });
  }
  return (
    <div class="trial-texts stack">
      <Loaded query={query}>
        {(fields) =>
          fields.length === 0 ? (
            <span class="muted">This row has no text. Edit it as JSON.</span>
          ) : (
            fields.map(({ key, label, text }) => (
              <label key={key} class="stack">
                <span class={fields.length > 1 ? 'muted mono clip' : 'sr-only'}>
                  <span class="sr-only">{row.label}: </span>
                  {label}
                </span>
                <textarea
                  class="field mono"
                  spellcheck={false}
                  disabled={isOff}
                  value={edit.texts[key] ?? text}
                  onInput={({ currentTarget: { value } }) => type(key, text, value)}
                />
              </label>
            ))
          )
        }
      </Loaded>
    </div>
  );
}
