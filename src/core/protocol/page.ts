/** The HTML page: what its file holds, and what its panels and its worker say beside the client interface. */
import type { SessionRecord } from './queries.ts';

/**
 * Each part is a `<script type="application/gzip" id="agent-xray-NAME">` that holds gzipped bytes in base64. The first
 * two are a format that is kept for good (docs/reference/page.md). The rest are read only by the page's own code.
 */
export type PagePart = 'recording' | 'prices' | 'demo' | 'style' | 'panel' | 'worker' | 'tokens' | 'pdf';

export const partId = (part: PagePart): string => `agent-xray-${part}`;

/** The request `page.open`: a file in any format that we read. The answer is `Opened`. */
export interface OpenRequest {
  name: string;
  bytes: Uint8Array;
  /** Only for the page's own recording, whose `bytes` are then unzipped: the price overrides that came with it. */
  own?: { prices: unknown };
}

export interface Opened extends SessionRecord {
  /** What the reader had to leave out. */
  warnings: string[];
}
