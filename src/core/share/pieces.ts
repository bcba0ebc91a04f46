/** A streamed text is searched whole, and what comes of it is dealt out again among the pieces that it came in. */
import { asObject, asObjects, asText, parseJson } from '../calls/json.ts';
import type { Json, JsonObject } from '../log/events.ts';
import { isRecord } from '../log/json-scan.ts';
import type { Rewriter } from './rewriter.ts';

export interface Piece {
  holder: JsonObject;
  key: string;
}

const PIECE_KEY =
  /^(?:text|thinking|partial_json|content|compaction|reasoning(?:_content)?|refusal|summary|arguments|args|input|delta|response|string_?value|transcript|token|completion|generation)$/i;
/** What tells apart the texts of one stream. */
const PLACE_KEYS = [
  'index',
  'output_index',
  'content_index',
  'summary_index',
  'contentBlockIndex',
  'jsonPath',
  'json_path',
  'thought',
];
/** Responses closes each text by sending all of it again. */
const SNAPSHOT = /^response\.(?!.*\.delta$)/;

/** The texts of a stream's frames, each as its pieces in order. */
export function piecesOfStream(frames: JsonObject[]): Piece[][] {
  const groups: Piece[][] = [];
  const open = new Map<string, { pieces: Piece[]; text: string }>();
  let calls = 0;

  function add(place: string, piece: Piece, text: string): void {
    const known = open.get(place);
    // Some servers give parallel tool calls one index.
    const isNext = piece.key.startsWith('arg') && text.startsWith('{') && parseJson(known?.text ?? '') !== undefined;
    const group = known && !isNext ? known : { pieces: [], text: '' };
    if (group !== known) groups.push(group.pieces);
    group.pieces.push(piece);
    group.text += text;
    open.set(place, group);
  }

  function visit(value: Json, outer: string): void {
    for (const holder of asObjects(value)) {
      const place =
        outer + PLACE_KEYS.map((key) => (holder[key] ? `${key}=${JSON.stringify(holder[key])}` : '')).join('');
      for (const [key, field] of Object.entries(holder)) {
        if (/^function_?call$/i.test(key) && asObject(field).name) calls++;
        if (typeof field === 'object') {
          // A block's first piece may come with its start. What is no text has its arguments whole.
          const step = key === 'content_block' ? 'delta' : /^partial_?args$/i.test(key) ? `${calls}` : key;
          if (!/^(?:args|arguments|input|logprobs)$/.test(key)) visit(field, `${place}.${step}`);
        } else if (typeof field === 'string' && field !== '' && PIECE_KEY.test(key)) {
          // An answer is all of its blocks of text, joined.
          add(key === 'text' && place.endsWith('.delta') ? 'answer' : `${place}.${key}`, { holder, key }, field);
        }
      }
    }
  }

  for (const frame of frames) {
    const type = asText(frame.type);
    if (!SNAPSHOT.test(type))
      visit(
        frame,
        type.startsWith('response.') ? type + (frame.output_index === undefined ? asText(frame.item_id) : '') : '',
      );
  }
  return groups.filter((group) => group.length > 1);
}

/** The blocks of text in a model's own messages, which its readers join. */
export function piecesOfAnswer(messages: JsonObject[]): Piece[] {
  return messages
    .filter(({ role }) => role === 'assistant' || role === 'model')
    .flatMap(({ content, parts }) => asObjects(content ?? parts))
    .filter((block) => asText(block.text) !== '' && !block.thought && !/reason|think/.test(asText(block.type)))
    .map((holder) => ({ holder, key: 'text' }));
}

/** Some streams repeat what has come so far, which would show a text growing until it is whole enough to match. */
export function dropRepeats(frames: JsonObject[]): void {
  const repeaters = frames
    .flatMap(({ choices }) => asObjects(choices))
    .filter(({ delta, message }) => delta && message);
  for (const choice of repeaters.slice(0, -1)) delete choice.message;
  for (const { chunk } of frames) {
    if (!isRecord(chunk) || asObjects(chunk.tool_call_chunks).length === 0) continue;
    delete chunk.tool_calls;
    delete chunk.invalid_tool_calls;
  }
}

export function* rewritePieces(groups: Piece[][], rewriter: Rewriter): Generator<[Piece, string]> {
  for (const group of groups) {
    const texts = group.map(({ holder, key }) => asText(holder[key]));
    const dealt = dealOut(texts, rewriter.text(texts.join('')));
    for (const [at, piece] of group.entries()) yield [piece, dealt[at] ?? ''];
  }
}

/** What the two texts begin and end with stays in its pieces, and the rest is shared in proportion. */
function dealOut(pieces: string[], result: string): string[] {
  const whole = pieces.join('');
  if (whole === result) return pieces;
  const shorter = Math.min(whole.length, result.length);
  let [head, tail] = [0, 0];
  while (head < shorter && whole[head] === result[head]) head++;
  while (head + tail < shorter && whole.at(-1 - tail) === result.at(-1 - tail)) tail++;
  const scale = (result.length - head - tail) / Math.max(1, whole.length - head - tail);

  let [read, from] = [0, 0];
  return pieces.map((piece, at) => {
    read += piece.length;
    const moved = read >= whole.length - tail ? read + result.length - whole.length : head + (read - head) * scale;
    let to = at === pieces.length - 1 ? result.length : Math.max(from, read <= head ? read : Math.ceil(moved));
    if (/[\udc00-\udfff]/.test(result.charAt(to))) to++;
    const part = result.slice(from, to);
    from = to;
    return part;
  });
}
