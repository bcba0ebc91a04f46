import { readFile } from 'node:fs/promises';
import type { PriceOverrides } from '../../core/log/config.ts';
import { messageOf, UserError } from '../../core/log/user-error.ts';

/** The file behind `--prices`, which has the shape of the setting agentXray.prices. */
export async function readPrices(file: string): Promise<PriceOverrides> {
  const { priceOverridesSchema } = await import('../../core/log/config.ts');
  try {
    // Unlike `toString`, a decoder drops a byte-order mark.
    const text = new TextDecoder().decode(await readFile(file));
    const { data, error } = priceOverridesSchema.safeParse(JSON.parse(text));
    if (data) return data;
    throw new Error(error.issues.map(({ path, message }) => [...path, message].join(': '))[0]);
  } catch (error) {
    throw new UserError('invalid', `Cannot read the prices in ${file}. ${messageOf(error)}`, { cause: error });
  }
}
