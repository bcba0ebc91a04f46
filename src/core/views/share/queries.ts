import { z } from 'zod';
import { struckOf } from '../../session/struck.ts';
import { countText, previewSecrets } from '../../share/scan.ts';
import { describeStruck } from '../../text/struck.ts';
import { defineQuery } from '../query.ts';

/** A session's title is no part of its log, but is shared with it. */
const title = z.string().default('');

export const shareQueries = {
  /** What looks secret or personal, and what cannot be searched. */
  'share.preview': defineQuery({ title }, (index, params) => previewSecrets(index, params.title)),
  'share.count': defineQuery(
    { title, text: z.string().min(1) },
    (index, params) => countText(index, params.title, params.text) ?? null,
  ),
  /** What was taken out before the session was shared, in a sentence or more for each time. */
  'share.struck': defineQuery({}, (index) => struckOf(index).map(describeStruck)),
};
