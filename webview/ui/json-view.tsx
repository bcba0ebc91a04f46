import './json-view.css';
import { useState } from 'preact/hooks';
import { formatCount, plural } from '../../src/core/text/format.ts';
import { LinkButton } from './controls.tsx';
import { Icon } from './icon.tsx';

const STEP_ITEMS = 100;
const SHORT_TEXT_CHARS = 600;

/** A JSON value as a tree. Only what is open is drawn, so its size does not matter. */
export function JsonView({ value, openDepth = 2 }: { value: unknown; openDepth?: number }) {
  return (
    <div class="json mono">
      {isFilled(value) ? <Members value={value} openDepth={openDepth - 1} /> : <Leaf value={value} />}
    </div>
  );
}

function isFilled(value: unknown): value is object {
  return typeof value === 'object' && value !== null && Object.keys(value).length > 0;
}

function Members({ value, openDepth }: { value: object; openDepth: number }) {
  const [shown, setShown] = useState(STEP_ITEMS);
  const entries: [string, unknown][] = Object.entries(value);
  return (
    <>
      {entries.slice(0, shown).map(([name, member]) =>
        isFilled(member) ? (
          <Branch key={name} name={name} value={member} openDepth={openDepth} />
        ) : (
          <div key={name} class="json-leaf">
            <span class="json-name">{name}</span> <Leaf value={member} />
          </div>
        ),
      )}
      {entries.length > shown && (
        <LinkButton onClick={() => setShown(shown * 2)}>{formatCount(entries.length - shown)} more…</LinkButton>
      )}
    </>
  );
}

function Branch({ name, value, openDepth }: { name: string; value: object; openDepth: number }) {
  const [open, setOpen] = useState(openDepth > 0);
  const size = Object.keys(value).length;
  return (
    <div>
      <button type="button" aria-expanded={open} onClick={() => setOpen(!open)}>
        <Icon name={open ? 'chevron-down' : 'chevron-right'} />
        <span class="json-name">{name}</span>{' '}
        <span class="muted">{Array.isArray(value) ? `[${size}]` : `{${size}}`}</span>
      </button>
      {open && (
        <div class="json-members">
          <Members value={value} openDepth={openDepth - 1} />
        </div>
      )}
    </div>
  );
}

function Leaf({ value }: { value: unknown }) {
  const [whole, setWhole] = useState(false);
  if (typeof value !== 'string' || value === '') return <span class="json-literal">{JSON.stringify(value)}</span>;
  if (whole || value.length <= SHORT_TEXT_CHARS) return <span class="json-text">{value}</span>;
  return (
    <span class="json-text">
      {value.slice(0, SHORT_TEXT_CHARS)}…{' '}
      <LinkButton onClick={() => setWhole(true)}>
        {plural(value.length - SHORT_TEXT_CHARS, 'more character')}
      </LinkButton>
    </span>
  );
}
