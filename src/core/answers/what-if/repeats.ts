/** The run without what the findings call repeats. */
import { SHORTEST_COPY_TOKENS } from '../../accounting/bill/lifetimes.ts';
import type { CallRecord, ToolRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { repeatedRequestsOf } from '../findings/call-findings.ts';
import { loopsOf } from '../findings/loops.ts';
import type { Part } from './parts.ts';
import { type Request, withoutParts } from './request.ts';

export function dropRepeats(index: SessionIndex, requests: Request[]): Request[] {
  const askedAgain = new Set<ToolRecord>(loopsOf(index).flatMap((tools) => tools.slice(1)));
  const onlyAsksAgain = ({ tools }: CallRecord) => tools.length > 0 && tools.every((tool) => askedAgain.has(tool));
  const repeated = new Set(repeatedRequestsOf(index).map(({ call }) => call));
  const byCall = new Map(requests.map((request) => [request.call, request]));

  // What such a call said and got back is what the next request of its conversation added.
  const needless = new Set<Part>();
  for (const { previous, parts } of requests) {
    if (!previous || !onlyAsksAgain(previous)) continue;
    const before = new Set(byCall.get(previous)?.parts);
    for (const part of parts) {
      if (!before.has(part) && (part.band === 'assistant' || part.band === 'results')) needless.add(part);
    }
  }

  const isGone = (call: CallRecord) => repeated.has(call) || onlyAsksAgain(call);
  return requests.flatMap((request) => {
    if (isGone(request.call)) return [];
    let { previous } = request;
    while (previous && isGone(previous)) previous = byCall.get(previous)?.previous;
    const texts = new Set<string>();
    const isCopy = ({ textKey, band }: Part, tokens: number) => {
      if (tokens < SHORTEST_COPY_TOKENS || textKey === '' || band === 'assistant') return false;
      const isKnown = texts.has(textKey);
      texts.add(textKey);
      return isKnown;
    };
    return withoutParts({ ...request, previous }, (part, tokens) => needless.has(part) || isCopy(part, tokens));
  });
}
