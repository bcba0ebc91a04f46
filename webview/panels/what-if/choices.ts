import type { Changes } from '../../../src/core/answers/what-if/views.ts';
import { setFocus, useViewState } from '../../bridge/index.ts';

/** What is ticked, and what stands in each field, ticked or not. */
export interface Choices {
  sessionId: string;
  changes: Changes;
  typed: Partial<Record<'model' | 'capResults' | 'compactAt', string>>;
}

/** A size that suits one session means nothing in another, so each starts with nothing ticked. */
export function useChoices(sessionId: string): [Choices, (choices: Choices) => void] {
  const none: Choices = { sessionId, changes: {}, typed: {} };
  const [choices, setChoices] = useViewState('whatIf.choices', none);
  return [choices.sessionId === sessionId ? choices : none, setChoices];
}

/** Gives the function that opens the What if tab on these changes alone. */
export function useShowWhatIf(sessionId: string): (changes: Changes) => void {
  const [, setChoices] = useChoices(sessionId);
  return (changes) => {
    const { model, capResults, compactAt } = changes;
    setChoices({
      sessionId,
      changes,
      typed: { model, capResults: capResults?.toString(), compactAt: compactAt?.toString() },
    });
    setFocus({ tab: 'whatif' });
  };
}
