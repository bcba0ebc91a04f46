import './explanation.css';
import type { ComponentChildren } from 'preact';
import { tabOf } from '../../src/core/protocol/view.ts';
import type { Selection } from '../../src/core/session/selection.ts';
import type { EventRow } from '../../src/core/views/events/views.ts';
import type { Explanation } from '../../src/core/views/tutor/views.ts';
import { canRun, runCommand, setFocus, usePreferences, useQuery } from '../bridge/index.ts';
import { Icon, LinkButton, Loaded } from '../ui/index.ts';

interface ExplanationProps {
  explanation: Explanation;
  onFollow: (selection: Selection) => void;
  /** More links for its last line. */
  children?: ComponentChildren;
}

export function ExplanationView({ explanation: { paragraphs, links, chapter }, onFollow, children }: ExplanationProps) {
  return (
    <div class="explanation stack">
      {paragraphs.map((paragraph, at) => (
        <p key={at}>{paragraph}</p>
      ))}
      <div class="explanation-links">
        {links.map(({ label, selection }, at) => (
          <LinkButton key={at} onClick={() => onFollow(selection)}>
            <Icon name="arrow-right" /> {label}
          </LinkButton>
        ))}
        {canRun('agentXray.openBook') && (
          <LinkButton onClick={() => void runCommand('agentXray.openBook', chapter.id)}>
            <Icon name="book" /> Chapter {chapter.number}: {chapter.title}
          </LinkButton>
        )}
        {children}
      </div>
    </div>
  );
}

/** The model that the tutor would ask about a session with these settings, as the daemon chooses it. */
export function useTutorModel(own?: { connectionId?: string; model?: string }): string | undefined {
  const connections = useQuery('connections.list', {}).value;
  const defaults = useQuery('defaults.get', {}).value?.config;
  const config = own ?? defaults;
  const wanted = config?.connectionId;
  const connection = connections?.find(({ id, isDefault }) => (wanted ? id === wanted : isDefault));
  return connection?.offers.includes('completions') ? (config?.model ?? connection.model) : undefined;
}

/** What an opened event means, from its own data. Only the last link sends anything to a model. */
export function EventExplanation({ sessionId, row: { selection, label } }: { sessionId: string; row: EventRow }) {
  const query = useQuery('explain.event', { sessionId, selection });
  const model = useTutorModel();
  const canAsk = usePreferences().tutorUsesModel && model !== undefined;
  const ask = () => void runCommand('agentXray.explain', { question: `Explain this event: ${label}`, selection });
  return (
    <section class="event-explanation" aria-label="Explanation">
      <Loaded query={query}>
        {(explanation) => (
          <ExplanationView
            explanation={explanation}
            onFollow={(target) => setFocus({ selection: target, tab: tabOf(target) })}
          >
            {canAsk && (
              <LinkButton title="Sends a digest of this session to your model" onClick={ask}>
                <Icon name="mortar-board" /> Ask the tutor
              </LinkButton>
            )}
          </ExplanationView>
        )}
      </Loaded>
    </section>
  );
}
