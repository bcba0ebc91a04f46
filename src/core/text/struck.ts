/** What was struck from a log, or found in one, in words. */
import type { Struck, StruckKind, UnsearchableKind } from '../log/events.ts';
import { listed, plural } from './format.ts';

export const KIND_NAMES: Record<StruckKind, [one: string, several: string]> = {
  key: ['key', 'keys'],
  token: ['token', 'tokens'],
  'private-key': ['private key', 'private keys'],
  password: ['password', 'passwords'],
  email: ['e-mail address', 'e-mail addresses'],
  'home-path': ['home path', 'home paths'],
  text: ['other text', 'other text'],
};

const UNSEARCHABLE_NAMES: Record<UnsearchableKind, [one: string, several: string]> = {
  picture: ['picture', 'pictures'],
  file: ['PDF or other binary', 'PDFs or other binaries'],
  sealed: ['signed or encrypted block', 'signed or encrypted blocks'],
  numbers: ['list of token ids or vector', 'lists of token ids or vectors'],
};

/** In the order of `names`, and without the kinds that a later release may add. */
function phrasesOf<Kind extends string>(
  names: Record<Kind, [string, string]>,
  counts: Partial<Record<Kind, number>>,
  phrase: (count: number, kind: Kind) => string = (count, kind) => plural(count, names[kind][0], names[kind][1]),
): string {
  const kinds = Object.keys(names) as Kind[];
  return listed(kinds.flatMap((kind) => (counts[kind] ? phrase(counts[kind], kind) : [])));
}

/** Such as "2 keys and 1 e-mail address". */
export const describeKinds = (counts: Struck['places']): string => phrasesOf(KIND_NAMES, counts);

export const describeUnsearchable = (counts: Struck['leftOut']): string => phrasesOf(UNSEARCHABLE_NAMES, counts);

export function describeStruck({ noContent, places, distinct, leftOut, unsearched }: Struck): string {
  if (noContent) {
    return 'Shared with no content: all text is filler but the names of models, tools and graph nodes. The counts and costs are unchanged.';
  }
  const struck = phrasesOf(KIND_NAMES, places, (count, kind) => {
    const texts = distinct?.[kind];
    return `${texts ? plural(texts, ...KIND_NAMES[kind]) : KIND_NAMES[kind][1]} in ${plural(count, 'place')}`;
  });
  const [gone, passed] = [leftOut, unsearched].map(describeUnsearchable);
  const sentences = [
    struck && `Struck before sharing: ${struck}.`,
    gone && `Left out: ${gone}.`,
    passed && `Not searched: ${passed}.`,
  ];
  return sentences.filter(Boolean).join(' ');
}
