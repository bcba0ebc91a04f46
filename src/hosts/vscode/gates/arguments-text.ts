import type { JsonObject } from '../../../core/log/events.ts';
import { isRecord } from '../../../core/log/json-scan.ts';
import { messageOf, UserError } from '../../../core/log/user-error.ts';

/** The editor's JSON support follows this relative link, and gives completion, hovers and squiggles for it. */
export const SCHEMA_FILE = 'schema.json';

export function argumentsText(args: JsonObject): string {
  return `${JSON.stringify({ $schema: `./${SCHEMA_FILE}`, ...args }, null, 2)}\n`;
}

/** The tool's schema, with room for the link to it. */
export function schemaText(schema: JsonObject = {}): string {
  const { $schema: _dialect, properties, ...rest } = schema;
  const link = { type: 'string', description: 'Links this editor to the tool’s schema. It is not sent.' };
  return JSON.stringify({ ...rest, properties: { $schema: link, ...(properties as JsonObject | undefined) } });
}

/** Reads edited arguments back. The daemon checks them against the schema, as it does for any client. */
export function readArguments(text: string): JsonObject {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new UserError('invalid', `The arguments are not valid JSON: ${messageOf(error)}`);
  }
  if (!isRecord(value)) {
    throw new UserError('invalid', 'The arguments must be a JSON object.');
  }
  const { $schema: _link, ...args } = value as JsonObject;
  return args;
}
