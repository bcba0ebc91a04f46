import './tabs.css';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { ACROSS, stepTo } from './keys.ts';

interface TabsProps<Id> {
  label: string;
  tabs: readonly { id: Id; title: string }[];
  current: Id;
  onChange: (id: Id) => void;
  /** A small switch between views of one thing, which takes only the room that it needs. */
  compact?: boolean;
}

export function Tabs<Id extends string>({ label, tabs, current, onChange, compact }: TabsProps<Id>) {
  const strip = useRef<HTMLDivElement>(null);

  useLayoutEffect(() => {
    if (!strip.current?.contains(document.activeElement)) return;
    strip.current.querySelector<HTMLElement>('[aria-selected="true"]')?.focus();
  }, [current]);

  function handleKey(event: KeyboardEvent): void {
    const at = tabs.findIndex(({ id }) => id === current);
    const next = tabs[stepTo(event, at, tabs.length, ACROSS) ?? -1];
    if (next) onChange(next.id);
  }

  return (
    <div ref={strip} class={compact ? 'switch' : 'tabs'} role="tablist" aria-label={label} onKeyDown={handleKey}>
      {tabs.map(({ id, title }) => (
        <button
          key={id}
          type="button"
          role="tab"
          aria-selected={id === current}
          tabIndex={id === current ? 0 : -1}
          onClick={() => onChange(id)}
        >
          {title}
        </button>
      ))}
    </div>
  );
}
