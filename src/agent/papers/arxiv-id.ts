/** A new id (`2401.12345`) or an old one (`hep-th/9901001`, `math.CA/0611800`), then an optional version. */
export const ARXIV_ID = String.raw`(?:\d{4}\.\d{4,5}|[a-z]+(?:-[a-z]+)?(?:\.[a-z]{2})?/\d{7})(?:v\d+)?`;

const WRAPPED_ID = new RegExp(
  String.raw`^(?:arxiv: ?|\S*/(?:abs|pdf|html)/|(?:\S*/|doi:)?10\.48550/arxiv\.)?(${ARXIV_ID})(?:\.pdf)?/?(?:[?#]\S*)?$`,
  'i',
);

/** Reads an id out of an id, a link or arXiv's DOI. `id` has no version, since all versions are one paper. */
export function parseArxivId(text: string): { id: string; versionedId: string } | undefined {
  const found = WRAPPED_ID.exec(text.trim())?.[1];
  if (found === undefined) return undefined;
  const versionedId = found.toLowerCase().replace(/\.[a-z]{2}\//, '/');
  return { id: versionedId.replace(/v\d+$/, ''), versionedId };
}

/** An id as a file name: old ones hold a slash. */
export function fileNameOf(id: string): string {
  return id.replaceAll('/', '_');
}
