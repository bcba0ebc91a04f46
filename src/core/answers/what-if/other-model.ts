/** The same requests to another model, which counts their text in its own way and has its own cache. */
import { cacheRules } from '../../accounting/cache/cache-rules.ts';
import { bedrockModel } from '../../accounting/prices/price-table.ts';
import { priceCall } from '../../accounting/prices/prices.ts';
import { layoutOf } from '../../accounting/rows/layouts.ts';
import { leavesOf, PieceTable } from '../../accounting/rows/pieces.ts';
import { chooseFraming } from '../../accounting/tokens/choose-framing.ts';
import type { Framing } from '../../accounting/tokens/framing.ts';
import { UserError } from '../../log/user-error.ts';
import { Memo } from '../../session/memo.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { clip } from '../../text/format.ts';
import { headCount, type Request } from './request.ts';

const ONE_TOKEN = { input: 1, cacheRead: 0, cacheWrite: 0, output: 1, reasoning: 0 };

/** Counting is slow, and the panel asks for the same model under one change after another. */
const recounts = new Memo<SessionIndex, Map<string, Recount>>();

export function toModel(index: SessionIndex, requests: Request[], model: string): Request[] {
  const known = recounts.get(index, () => new Map(), model);
  const rules = cacheRules(model, { settings: {}, slots: [] });
  const recountOf = ({ call, url, model: from }: Request) => {
    const { api } = call.reader;
    const key = `${api} ${from} ${url}`;
    const recount =
      known.get(key) ??
      new Recount(index, chooseFraming({ api, model: from }, url), chooseFraming({ api: apiOf(api), model }, ''));
    known.set(key, recount);
    return recount;
  };
  const scaled = requests.map((request) => ({ request, ratios: recountOf(request).ratiosOf(request) }));
  const continued = new Set(requests.flatMap(({ previous }) => previous ?? []));
  // Nobody marks a question that nothing follows.
  const newMarks = (request: Request) =>
    request.previous || continued.has(request.call) || !rules.needsMarks
      ? undefined
      : [{ count: headCount(request), isLong: false }];
  return scaled.map(({ request, ratios }) => {
    if (request.model === model) return request;
    // What we cannot read, the answers among it, grows or shrinks as the run's text does.
    const { overall } = recountOf(request);
    return {
      ...request,
      model,
      url: urlOf(index, request, model),
      rules,
      priceRatio: 1,
      marks: request.rules.needsMarks ? request.marks : newMarks(request),
      tokens: request.tokens.map((tokens, at) => tokens * (ratios[at] || overall)),
      unplaced: request.unplaced * overall,
      output: request.output * overall,
    };
  });
}

/** The model's name decides its framing, but for the two APIs of OpenAI. */
function apiOf(api: string): string {
  return api === 'openai-chat' ? api : 'openai-responses';
}

/** A reseller that offers both models has its own price for each. */
function urlOf(index: SessionIndex, { url, call }: Request, model: string): string {
  const host = bedrockModel(url) === undefined && URL.parse(url)?.origin;
  const isPriced = (at: string) => priceCall({ url: at, model, at: call.at, usage: ONE_TOKEN }, index.prices);
  const priced = [host ? `${host}/` : '', ''].find(isPriced);
  if (priced !== undefined) return priced;
  throw new UserError(
    'invalid',
    `No price is known for the model "${clip(model, 80)}". Check its name, or give it a price of your own.`,
  );
}

/** How many tokens one family of models makes of each row, for each that another makes. */
class Recount {
  private readonly ratios = new Map<string, number>();
  /** They do not start at nothing, so that a few words decide little. */
  private readonly sums = { from: 100, to: 100 };
  private readonly index: SessionIndex;
  private readonly from: Framing;
  private readonly to: Framing;

  constructor(index: SessionIndex, from: Framing, to: Framing) {
    this.index = index;
    this.from = from;
    this.to = to;
  }

  get overall(): number {
    return this.sums.to / this.sums.from;
  }

  /** One for each part; 0 where it has no text to count. */
  ratiosOf(request: Request): Float32Array {
    const ratios = new Float32Array(request.parts.length);
    for (const [at, { pieceKey }] of request.parts.entries()) {
      if (pieceKey !== '' && !this.ratios.has(pieceKey)) this.count(request);
      ratios[at] = this.ratios.get(pieceKey) ?? 0;
    }
    return ratios;
  }

  private count({ call }: Request): void {
    const { index, from, to } = this;
    const table = new PieceTable();
    const [before, after] = [table.scaleFor(from), table.scaleFor(to)];
    for (const { piece, weight } of layoutOf(index, call).slots) {
      if (this.ratios.has(piece.key)) continue;
      if (piece.kind === 'overhead') {
        const isPreamble = piece.label === 'tool instructions';
        this.ratios.set(piece.key, isPreamble ? Math.max(1, to.toolPreamble(index.requestOf(call))) / weight : 1);
        continue;
      }
      const isMessage = Number(piece.kind === 'message');
      const [old, now] = [before(piece) + from.perMessage * isMessage, after(piece) + to.perMessage * isMessage];
      const media = leavesOf(piece).filter((part) => part.type === 'media');
      // Only the bill knows the size of such a file.
      const isGuess = media.some(({ width, pages }) => !width && !pages);
      this.ratios.set(piece.key, isGuess ? 1 : old > 0 ? now / old : 0);
      // Files, and the markup around tools, differ far more than the count of a text does.
      if (media.length > 0 || piece.kind === 'tool' || (piece.band === 'assistant' && piece.toolName)) continue;
      this.sums.from += before(piece);
      this.sums.to += after(piece);
    }
  }
}
