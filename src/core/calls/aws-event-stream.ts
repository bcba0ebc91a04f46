/** The binary framing in which Bedrock streams: each frame has its length, checksums, headers and a JSON payload. */
import { EventStreamCodec } from '@smithy/eventstream-codec';
import { fromBase64, joinBytes, toBytes, toText } from '#bytes';
import { asObject, asText, parseJson } from './json.ts';

/** The two lengths and their checksum. */
const PRELUDE_BYTES = 12;
const CHECKSUM_BYTES = 4;
/** The format's own limits. */
const MAX_HEADER_BYTES = 2 ** 17;
const MAX_FRAME_BYTES = 25 * 2 ** 20;

const codec = new EventStreamCodec(toText, toBytes);

export interface AwsEvent {
  /** The type of the event or the exception. */
  name: string;
  isFailure: boolean;
  /** JSON text. That of a `chunk` is the model's own event, out of its base64. */
  data: string;
  /** How many bytes of the stream lie up to the end of its frame. */
  end: number;
}

/** No text and no compressed format opens with two such lengths. */
export function isAwsEventStream(head: Uint8Array): boolean {
  return head.length >= PRELUDE_BYTES && frameLengthAt(head, 0) !== undefined;
}

/** Takes bytes in any chunking. A damaged frame is skipped, but after a damaged length no frame can be found. */
export function createAwsEventParser(onEvent: (event: AwsEvent) => void, onProblem: (problem: string) => void) {
  let pieces: Uint8Array[] = [];
  let heldBytes = 0;
  let neededBytes = PRELUDE_BYTES;
  let end = 0;

  function deliver(frame: Uint8Array): void {
    end += frame.length;
    const event = decode(frame);
    if (event) onEvent({ ...event, end });
    else onProblem('A frame of the event stream is damaged, and was skipped.');
  }

  return {
    push(bytes: Uint8Array): void {
      pieces.push(bytes);
      heldBytes += bytes.length;
      if (heldBytes < neededBytes) return;
      const held = joinBytes(pieces);
      for (let at = 0; ; at += neededBytes) {
        heldBytes = held.length - at;
        neededBytes = heldBytes < PRELUDE_BYTES ? PRELUDE_BYTES : (frameLengthAt(held, at) ?? Infinity);
        if (heldBytes < neededBytes) break;
        deliver(held.subarray(at, at + neededBytes));
      }
      pieces = [held.subarray(held.length - heldBytes)];
    },
    end(): void {
      if (neededBytes === Infinity) onProblem('The event stream is damaged, and the rest of it could not be read.');
      else if (heldBytes > 0) onProblem('The response ends in the middle of a frame.');
    },
  };
}

function frameLengthAt(bytes: Uint8Array, at: number): number | undefined {
  const view = new DataView(bytes.buffer, bytes.byteOffset + at, PRELUDE_BYTES);
  const [total, headers] = [view.getUint32(0), view.getUint32(4)];
  const fits = headers <= MAX_HEADER_BYTES && PRELUDE_BYTES + headers + CHECKSUM_BYTES <= total;
  return fits && total <= MAX_FRAME_BYTES ? total : undefined;
}

function decode(frame: Uint8Array): Omit<AwsEvent, 'end'> | undefined {
  try {
    const { headers, body } = codec.decode(frame);
    const header = (name: string) => (headers[name]?.type === 'string' ? headers[name].value : '');
    const name = header(':event-type') || header(':exception-type') || header(':error-code');
    const payload = toText(body) || JSON.stringify({ message: header(':error-message') });
    const inner = name === 'chunk' ? asText(asObject(parseJson(payload)).bytes) : '';
    const isFailure = ['exception', 'error'].includes(header(':message-type'));
    return { name, isFailure, data: inner ? toText(fromBase64(inner)) : payload };
  } catch {
    // The codec throws on a wrong checksum.
    return undefined;
  }
}
