/** What a person's edit in the debugger did to a phrase, which is not the agent's doing. */
import { answerText, requestsOf } from '../../accounting/rows/edits.ts';
import type { CallRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';

/** Whether a text holds what is looked for. */
export type Holds = (text: string) => unknown;

type Effect = 'added' | 'removed' | undefined;

function effectOf(before: string, after: string, holds: Holds): Effect {
  const [was, is] = [Boolean(holds(before)), Boolean(holds(after))];
  return was === is ? undefined : is ? 'added' : 'removed';
}

export function requestEffect(index: SessionIndex, call: CallRecord, holds: Holds): Effect {
  if (!call.exchange.requestEdit) return undefined;
  const { ownText, sentText } = requestsOf(index, call);
  return effectOf(ownText, sentText, holds);
}

export function answerEffect({ exchange, response }: CallRecord, holds: Holds): Effect {
  return exchange.answerEdit && effectOf(answerText(exchange.answerEdit.original), answerText(response), holds);
}

/** Set where it is because of an edit that `call` lacks what `before` had. */
export function editLoss(index: SessionIndex, before: CallRecord, call: CallRecord, holds: Holds) {
  if (requestEffect(index, call, holds) === 'removed') {
    return {
      text: 'An edit in the debugger took it out. The agent’s own request had it.',
      sentence: `An edit in the debugger took it out of call ${call.number}. The agent’s own request had it.`,
    };
  }
  if (requestEffect(index, before, holds) !== 'added') return undefined;
  const text = `Call ${before.number} had it only through an edit in the debugger, which call ${call.number} does not repeat.`;
  return { title: 'The edit ended', text, sentence: text };
}

/** For a phrase that no call holds. */
export function editedAway(index: SessionIndex, holds: Holds): string | undefined {
  for (const call of index.calls) {
    // A kept edit takes out what the edit that it repeats did.
    const whose =
      (!call.exchange.requestEdit?.kept &&
        requestEffect(index, call, holds) === 'removed' &&
        'The agent’s own request') ||
      (answerEffect(call, holds) === 'removed' && 'The model’s own answer');
    if (whose) return `${whose} in call ${call.number} had it, and an edit in the debugger took it out.`;
  }
  return undefined;
}
