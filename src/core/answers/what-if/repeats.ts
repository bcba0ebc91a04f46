/** The run without what the findings call repeats. */
import type { SessionIndex } from '../../session/session-index.ts';
import { findingsOf } from '../findings/findings.ts';
import { type Request, withoutParts } from './request.ts';

const SHORTEST_COPY_TOKENS = 150;

export function dropRepeats(index: SessionIndex, requests: Request[]): Request[] {
  const repeated = new Set(
    findingsOf(index).findings.flatMap(({ kind, evidence }) =>
      kind === 'repeated-requests' ? evidence.map(({ call }) => call) : [],
    ),
  );
  return requests
    .filter(({ call }) => !repeated.has(call.number))
    .map((request) => {
      const texts = new Set<string>();
      return withoutParts(
        request,
        ({ textKey }, tokens) =>
          tokens >= SHORTEST_COPY_TOKENS && textKey !== '' && texts.size === texts.add(textKey).size,
      );
    });
}
