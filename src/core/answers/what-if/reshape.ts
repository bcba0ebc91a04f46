/** The changes that work on one request at a time. */
import { chooseFraming } from '../../accounting/tokens/choose-framing.ts';
import { type Request, withoutParts } from './request.ts';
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
