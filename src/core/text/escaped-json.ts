/** It parses to the same value as `JSON.stringify`'s does, and has none of the `unsafe` characters in its strings. */
export function escapedJson(value: unknown, unsafe: RegExp, indent?: number): string {
  const escaped = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(value, null, indent).replace(unsafe, (character) => character.split('').map(escaped).join(''));
}
