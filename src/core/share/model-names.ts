/** A model's name may say whose it is: an AWS account, the owner of a fine-tune, or what an Azure deployment was called. */
import { findListing, findOverride } from '../accounting/prices/price-table.ts';
import type { SessionIndex } from '../session/session-index.ts';
import type { Pen } from './pen.ts';

export const DEPLOYMENT = /(?<=\/deployments\/)[^/?#]+/;
const ACCOUNT = /(?<=arn(?::|%3A)aws[\w:%-]{1,80}(?::|%3A))\d{12}(?=:|%3A)/gi;
const FINE_TUNE = /^((?:[\w-]+\/)?ft:[^:]+:)(.+)/;

export const withoutAccount = (text: string): string => text.replace(ACCOUNT, '000000000000');

/** Gives a name without its owner, unless a price goes by it. */
export function createModelNames(index: SessionIndex, pen: Pen): (model: string) => string {
  const deployments = new Map([...index.exchanges.values()].map(({ url }) => [DEPLOYMENT.exec(url)?.[0], url]));
  const at = index.events.at(-1)?.at ?? 0;
  const names = new Map<string, string>();

  function rename(model: string): string {
    const url = deployments.get(model);
    const other = url
      ? pen.name(model)
      : withoutAccount(model).replace(FINE_TUNE, (_, base: string, own: string) =>
          base.concat(own.replace(/[^:]+/g, (part) => pen.name(part))),
        );
    if (other === model || findOverride(model, index.prices)) return model;
    const [before, after] = [model, other].map((name) => findListing(name, url ?? '', at)?.model.id);
    return before === after ? other : model;
  }
  return (model) => names.get(model) ?? names.set(model, rename(model)).get(model) ?? model;
}
