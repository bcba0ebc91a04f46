import type { PageTab } from '../../src/core/protocol/browser.ts';
import { IconButton } from '../ui/index.ts';
import type { Sender } from './use-sender.ts';

/** The agent and the user are always on the same tab. */
export function PageTabs({ tabs, sender }: { tabs: PageTab[]; sender: Sender }) {
  return (
    <nav class="page-tabs" aria-label="Tabs">
      {tabs.map(({ id, title, isActive }) => (
        <span key={id} class="page-tab" data-active={isActive}>
          <IconButton
            icon="globe"
            label={title}
            pressed={isActive}
            onClick={() => sender.control({ type: 'showTab', id })}
          >
            {title || id}
          </IconButton>
          <IconButton
            icon="close"
            label={`Close the tab ${title}`}
            onClick={() => sender.control({ type: 'closeTab', id })}
          />
        </span>
      ))}
    </nav>
  );
}
