/** The changes that work on one request at a time. */
import { chooseFraming } from '../../accounting/tokens/choose-framing.ts';
import { headCount, type Request, withoutParts } from './request.ts';
import type { Part } from './parts.ts';

export function dropTools(request: Request, names: Set<string>): Request {
  const isDropped = ({ kind, label }: Part) => kind === 'tool' && names.has(label);
  const hasTools = request.parts.some((part) => part.kind === 'tool' && !isDropped(part));
  return withoutParts(request, (part) => isDropped(part) || (!hasTools && part.label === 'tool instructions'));
}

export function capResults(request: Request, mostTokens: number): Request {
  const { model, url, call, parts } = request;
  const framing = chooseFraming({ model, api: call.reader.api }, url);
  const most = mostTokens + framing.perMessage + framing.toolResult('', '');
  const tokens = request.tokens.map((size, at) => (parts[at]?.band === 'results' ? Math.min(size, most) : size));
  return { ...request, tokens };
}

/** What varies in the prompt moves to the end of the request, the tools keep one order, and no setting changes. */
export function stabilize(request: Request): Request {
  let { closing } = request;
  const items = request.parts.slice(0, headCount(request) + 1).map((part, at) => {
    const tokens = request.tokens[at] ?? 0;
    const varying = tokens * (part.version?.varyingShare ?? 0);
    closing += varying;
    return { part: part.version?.of ?? part, tokens: tokens - varying };
  });
  const isTool = ({ part }: { part: Part }) => part.kind === 'tool';
  const tools = items.filter(isTool).sort((a, b) => (a.part.label < b.part.label ? -1 : 1));
  const [parts, tokens] = [[...request.parts], request.tokens.slice()];
  for (const [at, item] of items.entries()) {
    const placed = (isTool(item) && tools.shift()) || item;
    parts[at] = placed.part;
    tokens[at] = placed.tokens;
  }
  return { ...request, parts, tokens, closing, settings: '' };
}
