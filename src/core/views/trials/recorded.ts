/** The whole request of a recorded call, or why we do not have it. */
import { toBytes } from '#bytes';
import { rawRequest } from '../../accounting/rows/request-text.ts';
import { createBodyParser } from '../../calls/body-parser.ts';
import { asList, asObject, asObjects, parseJson, without } from '../../calls/json.ts';
import type { Json, JsonObject } from '../../log/events.ts';
import { isRecord } from '../../log/json-scan.ts';
import { UserError } from '../../log/user-error.ts';
import { responseText } from '../../session/bodies.ts';
import type { CallRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { spliceJson } from './splice.ts';

export interface Recorded {
  text: string;
  /** It names history that the provider held, and this is written out in its place. */
  isWrittenOut: boolean;
}

/** With its id, the provider asks for the reasoning that came before such an item. */
const OWN_ITEMS: Json[] = ['message', 'function_call', 'custom_tool_call'];

const lacking = (reason: string) => new UserError('invalid', reason);
const unseen = (what: string) =>
  lacking(`The provider holds ${what}, which this session never saw, so the whole request is not known.`);

/** Throws a `UserError` that says why the call cannot be tried. */
export function recordedRequest(index: SessionIndex, call: CallRecord): Recorded {
  const { reader, seen } = call;
  if (seen !== 'wire') {
    const known = seen === 'counts' ? 'Only its counts were kept' : 'It was rebuilt from what was kept';
    throw lacking(
      `${known} in ${reader.keptIn}, and the request itself was not seen. Capture the agent's traffic to try its calls.`,
    );
  }
  if (reader.api === 'embeddings' || reader.compacts) {
    throw lacking(`It asks for ${reader.compacts ? 'a sealed summary' : 'embeddings'}, so it has no answer to read.`);
  }
  const text = rawRequest(index, call, false);
  if (!isRecord(parseJson(text))) throw lacking('The recording does not hold the body of its request as JSON.');
  const { held, messages } = index.requestOf(call);
  if (!held && !messages.some((message) => message.held || message.refersTo !== undefined)) {
    return { text, isWrittenOut: false };
  }
  const input = wholeInput(index, call);
  const splices: Parameters<typeof spliceJson>[1] = [
    [['previous_response_id'], undefined],
    [['input'], input],
  ];
  return { text: spliceJson(text, splices), isWrittenOut: true };
}

/** The input of a Responses call with all that it refers to, so that any account or server can answer it. */
function wholeInput(index: SessionIndex, call: CallRecord): Json[] {
  const earlier = index.calls.filter(({ seq }) => seq < call.seq);
  const byResponse = new Map(earlier.map((each) => [each.response.id, each]));
  const byItem = new Map(earlier.flatMap((each) => (each.response.stored ?? []).map(({ id }) => [id, each] as const)));
  const resolve = (item: Json): Json[] => {
    const { id, type, role } = asObject(item);
    if (typeof id !== 'string' || (type ? type !== 'item_reference' : role)) return [item];
    const holder = byItem.get(id);
    const found = holder && outputOf(holder).find((each) => each.id === id);
    if (!found) throw unseen('an item that it refers to');
    return asInput(found);
  };

  const stretches: Json[][] = [];
  for (let link: CallRecord | undefined = call; link; ) {
    const body = asObject(parseJson(rawRequest(index, link, false)));
    const { held } = index.requestOf(link);
    if (held?.type === 'cached-content') throw unseen('cached content');
    if (held?.type === 'prompt' || isRecord(body.prompt)) throw unseen('its prompt');
    const holder: CallRecord | undefined = held?.type === 'previous-response' ? byResponse.get(held.id) : undefined;
    if (held && !(holder && holder.seq < link.seq)) throw unseen('the earlier part of its conversation');
    if (link.reader.api !== 'openai-responses') {
      throw lacking(
        'The provider holds the earlier part of its conversation, which cannot be written out for this API.',
      );
    }
    const own = typeof body.input === 'string' ? [{ role: 'user', content: body.input }] : asList(body.input);
    stretches.push(own.flatMap(resolve));
    if (holder) stretches.push(outputOf(holder).flatMap(asInput));
    link = holder;
  }
  return stretches.reverse().flat();
}

/** Reasoning that the provider kept can be read by nobody else. */
function asInput(item: JsonObject): Json[] {
  if (item.type === 'reasoning') return [];
  return [OWN_ITEMS.includes(item.type ?? '') ? without(item, ['id', 'status']) : item];
}

/** The items of an answer as they were sent, since the neutral call keeps only what they have in common. */
function outputOf({ exchange, response }: CallRecord): JsonObject[] {
  let whole: JsonObject[] = [];
  const streamed: JsonObject[] = [];
  const onObject = (object: JsonObject) => {
    if (object.type === 'response.output_item.done') streamed.push(asObject(object.item));
    const output = asObjects(asObject(object.response ?? object).output);
    if (output.length > 0) whole = output;
  };
  const parser = createBodyParser({ onObject, onPlainText() {}, onProblem() {} }, null);
  parser.push(toBytes(responseText(exchange)));
  parser.end();
  const items = whole.length > 0 ? whole : streamed;
  if (response.endsEarly || (items.length === 0 && response.stored?.length !== 0)) throw unseen('an earlier answer');
  return items;
}
