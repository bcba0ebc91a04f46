import { readFile } from 'node:fs/promises';
import { type ParseError, parse, printParseErrorCode, stripComments } from 'jsonc-parser';
import { isRecord } from '../core/log/json-scan.ts';
import { type PriceOverrides, priceOverridesSchema } from '../core/log/price-overrides.ts';
import { messageOf, UserError } from '../core/log/user-error.ts';

const SETTING = 'agentXray.prices';

export async function readPricesFile(file: string): Promise<PriceOverrides> {
  try {
    // Unlike `toString`, a decoder drops a byte-order mark.
    return parsePrices(new TextDecoder().decode(await readFile(file)));
  } catch (error) {
    throw new UserError('invalid', `Cannot read the prices in ${file}. ${messageOf(error)}`, { cause: error });
  }
}

/** Takes what is copied from the editor's settings: the setting's value, its entry, or the whole file. */
export function parsePrices(pasted: string): PriceOverrides {
  const text = stripComments(pasted).trimStart().startsWith('"') ? `{${pasted}\n}` : pasted;
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true });
  const [fault] = errors;
  if (fault) {
    const line = text.slice(0, fault.offset).split('\n').length;
    const what = printParseErrorCode(fault.error).replace(/\B[A-Z]/g, ' $&');
    throw new Error(`It is not valid JSON at line ${line}: ${what.toLowerCase()}.`);
  }
  const { data, error } = priceOverridesSchema.safeParse(isRecord(value) && SETTING in value ? value[SETTING] : value);
  if (data) return data;
  throw new Error(error.issues.map(({ path, message }) => [...path, message].join(': '))[0]);
}
