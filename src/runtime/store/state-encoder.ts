/**
 * Graph state repeats the whole conversation at every step, and serializing it each time is what makes a plain saver
 * slow. This writes the very bytes that the serializer would, but keeps each message's and reuses them while the
 * message is unchanged. Middleware does change messages in place, so identity alone is not enough.
 */
import { setImmediate as nextTask } from 'node:timers/promises';
import { BaseMessage } from '@langchain/core/messages';
import type { SerializerProtocol } from '@langchain/langgraph-checkpoint';
import { charAt, endOfJsonValue } from '../../core/log/json-scan.ts';

interface Encoded {
  /** Every key and leaf of the message. Comparing an unchanged string is comparing two pointers. */
  leaves: unknown[];
  bytes: Uint8Array;
}

/** Deep enough for the state inside each `Send` of a list, inside a channel's own wrapping. */
const MESSAGE_SEARCH_DEPTH = 5;
const MAX_MESSAGE_DEPTH = 32;
const OBJECT_END = Symbol('end');
const COMMA = Buffer.from(',');
/** Reviving a long conversation is slow, and other work shares the thread. */
const DECODE_SLICE_BYTES = 16_384;

function isPlainObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

/** False if `visit` says so, or if the value holds something whose changes cannot be seen from outside. */
function everyLeaf(value: unknown, visit: (leaf: unknown) => boolean, depth = 0): boolean {
  if (typeof value !== 'object' || value === null) return visit(value);
  if (depth > MAX_MESSAGE_DEPTH) return false;
  if (Array.isArray(value)) return value.every((item) => everyLeaf(item, visit, depth + 1)) && visit(value.length);
  if (depth > 0 && !isPlainObject(value)) return false;
  for (const key in value) {
    if (!visit(key) || !everyLeaf((value as Record<string, unknown>)[key], visit, depth + 1)) return false;
  }
  return visit(OBJECT_END);
}

function leavesOf(message: BaseMessage): unknown[] | undefined {
  const leaves: unknown[] = [];
  return everyLeaf(message, (leaf) => leaves.push(leaf) > 0) ? leaves : undefined;
}

/** The fields that the serializer would write, for the objects that it writes field by field. */
function fieldsOf(value: unknown): Record<string, unknown> | undefined {
  if (typeof value === 'object' && value !== null && 'lg_name' in value && value.lg_name === 'Send') {
    const { node, args, timeout } = value as Record<string, unknown>;
    return { node, args, ...(timeout !== undefined && { timeout }) };
  }
  const isData = isPlainObject(value) && Object.values(value).every((field) => typeof field !== 'function');
  return isData ? value : undefined;
}

function holdsMessage(value: unknown, depth: number): boolean {
  if (BaseMessage.isInstance(value)) return true;
  if (depth === 0 || typeof value !== 'object') return false;
  const children: unknown[] = Array.isArray(value) ? value : Object.values(fieldsOf(value) ?? {});
  return children.some((child) => holdsMessage(child, depth - 1));
}

/** The items of a JSON list with no space in it. Undefined for another value, or one past the scanner's limits. */
function splitList(json: Buffer): Buffer[] | undefined {
  if (charAt(json, 0) !== '[') return undefined;
  const items: Buffer[] = [];
  try {
    for (let start = 1; start < json.length - 1; ) {
      const end = endOfJsonValue(json, start);
      items.push(json.subarray(start, end));
      start = end + 1;
    }
    return items;
  } catch {
    return undefined;
  }
}

export class StateEncoder {
  readonly #serde: SerializerProtocol;
  readonly #messages = new WeakMap<object, Encoded>();

  /** `serde` must write JSON, as LangGraph's own does. */
  constructor(serde: SerializerProtocol) {
    this.#serde = serde;
  }

  /** Takes its snapshot before it returns, so later changes to `value` do not show. */
  async encode(value: unknown): Promise<Buffer> {
    const parts: (Uint8Array | Promise<Uint8Array>)[] = [];
    this.#write(value, parts, MESSAGE_SEARCH_DEPTH);
    const waiting = parts.filter((part) => part instanceof Promise);
    const arrived = (await Promise.all(waiting)).reverse();
    return Buffer.concat(parts.map((part) => (part instanceof Promise ? (arrived.pop() as Uint8Array) : part)));
  }

  /** A long list is revived a slice at a time, and its messages keep the bytes that they came from. */
  async decode(bytes: Uint8Array): Promise<unknown> {
    const json = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
    const items = json.length > DECODE_SLICE_BYTES ? splitList(json) : undefined;
    if (!items) return this.#serde.loadsTyped('json', bytes);

    const list: unknown[] = [];
    let slice = -1;
    for (const item of items) {
      const reached = Math.floor((item.byteOffset - json.byteOffset) / DECODE_SLICE_BYTES);
      if (reached > slice) await nextTask();
      slice = reached;
      const value: unknown = await this.#serde.loadsTyped('json', item);
      const leaves = BaseMessage.isInstance(value) && leavesOf(value);
      if (leaves) this.#messages.set(value, { leaves, bytes: item });
      list.push(value);
    }
    return list;
  }

  #write(value: unknown, parts: (Uint8Array | Promise<Uint8Array>)[], depth: number): void {
    if (BaseMessage.isInstance(value)) {
      parts.push(this.#unchanged(value) ?? this.#remember(value));
    } else if (!holdsMessage(value, depth)) {
      parts.push(this.#serialize(value));
    } else if (Array.isArray(value)) {
      parts.push(Buffer.from('['));
      for (const [index, item] of value.entries()) {
        if (index > 0) parts.push(COMMA);
        this.#write(item, parts, depth - 1);
      }
      parts.push(Buffer.from(']'));
    } else {
      for (const [index, [key, field]] of Object.entries(fieldsOf(value) ?? {}).entries()) {
        parts.push(Buffer.from(`${index === 0 ? '{' : ','}${JSON.stringify(key)}:`));
        this.#write(field, parts, depth - 1);
      }
      parts.push(Buffer.from('}'));
    }
  }

  #unchanged(message: BaseMessage): Uint8Array | undefined {
    const known = this.#messages.get(message);
    if (!known) return undefined;
    let index = 0;
    return everyLeaf(message, (leaf) => leaf === known.leaves[index++]) ? known.bytes : undefined;
  }

  async #remember(message: BaseMessage): Promise<Uint8Array> {
    const leaves = leavesOf(message);
    const bytes = await this.#serialize(message);
    if (leaves) this.#messages.set(message, { leaves, bytes });
    return bytes;
  }

  /** Inside a list every value is written as JSON, even the bytes that would be passed through on their own. */
  async #serialize(value: unknown): Promise<Uint8Array> {
    const [, list] = await this.#serde.dumpsTyped([value]);
    return list.subarray(1, -1);
  }
}
