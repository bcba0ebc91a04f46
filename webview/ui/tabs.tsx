import './tabs.css';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { Icon } from './icon.tsx';
import { ACROSS, stepTo } from './keys.ts';
import { useSize } from './use-size.ts';

const CHARACTER_PX = 6.5;
const PADDING_PX = 16;
const ICON_PX = 19;

interface TabsProps<Id> {
  label: string;
  tabs: readonly { id: Id; title: string; icon?: string }[];
  current: Id;
  onChange: (id: Id) => void;
  /** A small switch between views of one thing, which takes only the room that it needs. */
  compact?: boolean;
}

/** As room runs out the icons go, and then instead the titles of all but the current tab. */
export function Tabs<Id extends string>({ label, tabs, current, onChange, compact }: TabsProps<Id>) {
  const strip = useRef<HTMLDivElement>(null);
  const { width } = useSize(strip);
  const titlesPx = tabs.reduce((sum, { title }) => sum + title.length * CHARACTER_PX + PADDING_PX, 0);
  const showsTitles = compact || titlesPx <= width;
  const showsIcons = !showsTitles || titlesPx + tabs.length * ICON_PX <= width;

  useLayoutEffect(() => {
    const button = strip.current?.querySelector<HTMLElement>('[aria-selected="true"]');
    if (!strip.current || !button) return;
    strip.current.scrollLeft = button.offsetLeft + button.offsetWidth / 2 - width / 2;
    if (strip.current.contains(document.activeElement)) button.focus();
  }, [current, width]);

  function handleKey(event: KeyboardEvent): void {
    const at = tabs.findIndex(({ id }) => id === current);
    const next = tabs[stepTo(event, at, tabs.length, ACROSS) ?? -1];
    if (next) onChange(next.id);
  }

  return (
    <div ref={strip} class={compact ? 'switch' : 'tabs'} role="tablist" aria-label={label} onKeyDown={handleKey}>
      {tabs.map(({ id, title, icon }) => (
        <button
          key={id}
          type="button"
          role="tab"
          title={showsTitles ? undefined : title}
          aria-label={title}
          aria-selected={id === current}
          tabIndex={id === current ? 0 : -1}
          onClick={() => onChange(id)}
        >
          {icon && showsIcons && <Icon name={icon} />}
          {(showsTitles || id === current || !icon) && title}
        </button>
      ))}
    </div>
  );
}
