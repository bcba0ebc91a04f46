/** Changes a JSON text and leaves every other character as it was. Parsing and writing it again would reorder keys. */
import { type Node, parseTree } from 'jsonc-parser';
import type { JsonPath } from '../../debug/request-body.ts';
import type { Json } from '../../log/events.ts';

/** An undefined value removes what is there. Paths name places in the text as it was before any change. */
export type Splice = [path: JsonPath, value: Json | undefined];

export function spliceJson(text: string, splices: Splice[]): string {
  const root = splices.length > 0 ? parseTree(text) : undefined;
  return root ? text.slice(0, root.offset) + rewrite(text, root, splices) + text.slice(endOf(root)) : text;
}

const endOf = (node: Node) => node.offset + node.length;

/** Undefined for a node that is removed. */
function rewrite(text: string, node: Node, splices: Splice[]): string | undefined {
  if (splices.length === 0) return text.slice(node.offset, endOf(node));
  const own = splices.findLast(([path]) => path.length === 0);
  if (own) return own[1] === undefined ? undefined : JSON.stringify(own[1]);

  const children = node.children ?? [];
  const byKey = Map.groupBy(splices, ([path]) => path[0]);
  const keys = children.map((child, at) => (node.type === 'object' ? (child.children?.[0]?.value as string) : at));
  const kept = children.flatMap((child, at) => {
    const value = node.type === 'object' ? (child.children?.[1] ?? child) : child;
    const inner = (byKey.get(keys[at]) ?? []).map(([path, given]): Splice => [path.slice(1), given]);
    const written = rewrite(text, value, inner);
    return written === undefined ? [] : text.slice(child.offset, value.offset) + written;
  });
  const added = splices.flatMap(([[key, ...rest], value]) => {
    const isNew = typeof key === 'string' && rest.length === 0 && value !== undefined && !keys.includes(key);
    return isNew ? `${JSON.stringify(key)}:${JSON.stringify(value)}` : [];
  });

  const [first, second] = children;
  const last = children.at(-1);
  const opening = text.slice(node.offset, first ? first.offset : node.offset + 1);
  const comma = first && second ? text.slice(endOf(first), second.offset) : ',';
  return opening + [...kept, ...added].join(comma) + text.slice(last ? endOf(last) : node.offset + 1, endOf(node));
}
