/**
 * What a program asks for as it opens TLS (RFC 8446, section 4.1.2). Node tells a server this too late to ask the
 * upstream first, and the read-tls-client-hello package takes longer over it than the handshake does.
 */

const RECORD_HEAD_BYTES = 5;
/** The message's type and length, a version and a random number. */
const FIXED_BYTES = 38;
const SERVER_NAME = 0;
const PROTOCOLS = 16;

export interface ClientHello {
  name?: string;
  protocols?: string[];
}

/** Whether `bytes` hold all of the first record, which may take more than one packet. */
export function isWholeRecord(bytes: Buffer): boolean {
  return bytes.length >= RECORD_HEAD_BYTES && bytes.length >= RECORD_HEAD_BYTES + bytes.readUInt16BE(3);
}

/** Empty where the record is no whole hello, which the handshake then judges. */
export function readClientHello(record: Buffer): ClientHello {
  try {
    return parseHello(record.subarray(RECORD_HEAD_BYTES + FIXED_BYTES, RECORD_HEAD_BYTES + record.readUInt16BE(3)));
  } catch {
    return {};
  }
}

function parseHello(bytes: Buffer): ClientHello {
  const [, afterSession] = field(bytes, 1);
  const [, afterCiphers] = field(afterSession, 2);
  const [, afterCompression] = field(afterCiphers, 1);
  const hello: ClientHello = {};
  for (let [rest] = field(afterCompression, 2); rest.length > 0; ) {
    const type = rest.readUInt16BE(0);
    const [data, after] = field(rest.subarray(2), 2);
    // A name follows its list's length and its own type.
    if (type === SERVER_NAME) hello.name = String(field(data.subarray(3), 2)[0]);
    if (type === PROTOCOLS) hello.protocols = namesIn(field(data, 2)[0]);
    rest = after;
  }
  return hello;
}

function namesIn(list: Buffer): string[] {
  const names: string[] = [];
  for (let rest = list; rest.length > 0; ) {
    const [name, after] = field(rest, 1);
    names.push(String(name));
    rest = after;
  }
  return names;
}

/** A field that starts with its own length, and what follows it. */
function field(bytes: Buffer, lengthBytes: number): [Buffer, Buffer] {
  const end = lengthBytes + bytes.readUIntBE(0, lengthBytes);
  if (end > bytes.length) throw new RangeError('A field runs past its message.');
  return [bytes.subarray(lengthBytes, end), bytes.subarray(end)];
}
