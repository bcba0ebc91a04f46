/** The run as a program would send it that keeps the start of its requests the same. */
import { sumOf } from '../../accounting/tokens/apportion.ts';
import type { Part } from './parts.ts';
import { headCount, type Item, itemsOf, type Request } from './request.ts';

/**
 * What varies moves to the end, the tools keep one order, and no setting changes. Where a conversation's tools come
 * and go, offering them all may or may not be cheaper, so both ways are given.
 */
export function stablePrefixes(requests: Request[]): Request[][] {
  const openings = requests.map((request) => itemsOf(request, 0, headCount(request) + 1).flatMap(stableItems));
  const offered = new Map<string, Map<string, Item>>();
  const order = new Map<string, number>();
  for (const [at, { call }] of requests.entries()) {
    const tools = offered.get(call.lane) ?? new Map<string, Item>();
    offered.set(call.lane, tools);
    for (const item of openings[at]?.filter(isTool) ?? []) {
      if (!order.has(item.part.label)) order.set(item.part.label, order.size);
      if (!tools.has(item.part.label)) tools.set(item.part.label, item);
    }
  }

  const someAreMissing = requests.some(({ call }, at) => {
    const count = openings[at]?.filter(isTool).length ?? 0;
    return count > 0 && count < (offered.get(call.lane)?.size ?? 0);
  });
  const stabilize = (offersAll: boolean) =>
    requests.map((request, at) => {
      const opening = openings[at] ?? [];
      const own = opening.filter(isTool);
      const all = [...(offered.get(request.call.lane)?.values() ?? [])];
      const placeOf = ({ part }: Item) => order.get(part.label) ?? 0;
      const tools = (offersAll && own.length > 0 ? all : own).sort((a, b) => placeOf(a) - placeOf(b));
      return withOpening(request, opening.toSpliced(opening.findIndex(isTool), own.length, ...tools));
    });
  return (someAreMissing ? [false, true] : [false]).map(stabilize);
}

function isTool({ part }: Item): boolean {
  return part.kind === 'tool';
}

/** A version gives way to the first one, less what varies. A document before a question becomes a block of its own. */
function stableItems({ part, tokens }: Item): Item[] {
  const { version, start } = part;
  if (version) return stableItems({ part: version.of, tokens: tokens * (1 - version.varyingShare) });
  if (!start) return [{ part, tokens }];
  return [
    { part: start.part, tokens: tokens * start.share },
    { part, tokens: tokens * (1 - start.share) },
  ];
}

/** `opening` takes the place of the head and the first message. */
function withOpening(request: Request, opening: Item[]): Request {
  const count = Math.min(request.parts.length, headCount(request) + 1);
  const isSame = opening.length === count && opening.every(({ part }, at) => part === request.parts[at]);
  if (isSame) return { ...request, settings: '' };

  const parts: Part[] = [...opening.map(({ part }) => part), ...request.parts.slice(count)];
  const tokens = new Float32Array(parts.length);
  tokens.set(opening.map((item) => item.tokens));
  tokens.set(request.tokens.subarray(count), opening.length);
  const moved = sumOf(itemsOf(request, 0, count), (item) => item.tokens * (item.part.version?.varyingShare ?? 0));
  const marks = request.marks?.map((mark) =>
    mark.count < count ? mark : { ...mark, count: mark.count + opening.length - count },
  );
  return { ...request, parts, tokens, marks, closing: request.closing + moved, settings: '' };
}
