import type { EventRow } from '../../src/core/views/events/views.ts';
import { runCommand, setFocus, usePreferences, useQuery } from '../bridge/index.ts';
import { Icon, LinkButton, Loaded } from '../ui/index.ts';
import { ExplanationView, useTutorModel } from './explanation.tsx';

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
          <ExplanationView explanation={explanation} onFollow={(target) => setFocus({ selection: target })}>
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
