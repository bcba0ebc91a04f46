import { z } from 'zod';

/** A window on a long list. */
export interface Page<Row> {
  total: number;
  offset: number;
  rows: Row[];
  /** Where the selection that was asked about lies in the whole list. */
  position?: number;
}

export const pageParams = {
  offset: z.int().nonnegative().default(0),
  limit: z.int().positive().max(1000).default(200),
  selection: z.object({ seq: z.int(), row: z.string().optional() }).nullish(),
};

export type PageParams = z.output<z.ZodObject<typeof pageParams>>;

/** Only the items in the window are turned into rows. A `position` of -1 means that the selection is not listed. */
export function pageOf<Item, Row>(
  items: readonly Item[],
  { offset, limit }: Pick<PageParams, 'offset' | 'limit'>,
  toRow: (item: Item) => Row,
  position = -1,
): Page<Row> {
  const rows = items.slice(offset, offset + limit).map(toRow);
  return { total: items.length, offset, rows, position: position < 0 ? undefined : position };
}
