import type { ComponentChildren } from 'preact';
import type { SideView } from '../../../src/core/answers/compare/views.ts';
import { formatChange, shortfallNote } from '../../../src/core/text/comparison.ts';
import { runNotes } from '../../../src/core/text/marks.ts';
import { formatCost, formatCount, formatDuration, formatShare, formatTokens, formatUsd, Note } from '../../ui/index.ts';
import { BANDS } from '../context/bands.ts';

type Amount = number | null;
type Sides = { a: SideView; b: SideView };

interface Figure {
  name: string;
  title?: string;
  of: (side: SideView) => Amount;
  format?: (amount: Amount) => string;
}

const FIGURES: Figure[] = [
  { name: 'Calls', of: ({ totals }) => totals.calls - totals.images, title: 'Attempts at a model call' },
  { name: 'Tool calls', of: (side) => side.toolCalls },
  { name: 'Tokens in', of: (side) => reported(side, 'input'), title: 'Over all calls, cached ones included' },
  { name: 'Largest request', of: (side) => side.largestInput },
  { name: 'Tokens out', of: (side) => reported(side, 'output'), title: 'Reasoning included' },
  { name: 'Elapsed', of: (side) => side.elapsedMs, format: formatDuration, title: 'Waits for approval included' },
  { name: 'In model calls', of: (side) => side.modelMs, format: formatDuration, title: 'Parallel calls count in full' },
];

/** Calls that reported no usage used an unknown number of tokens, not none. */
function reported({ totals }: SideView, count: 'input' | 'output'): Amount {
  return totals.calls > 0 && totals.input + totals.output === 0 ? null : totals[count];
}

/** Three columns of millions, digit by digit, do not fit a narrow panel. */
function formatFigure(count: Amount): string {
  return (count ?? 0) >= 1e6 ? formatTokens(count) : formatCount(count);
}

export function Figures({ a, b }: Sides) {
  const [shareA, shareB] = [a.totals.cacheShare, b.totals.cacheShare];
  const points = shareA === null || shareB === null ? null : Math.round((shareB - shareA) * 100);
  // The difference of two lower bounds says nothing.
  const [usdA, usdB] = [a, b].map(({ totals }) => (totals.partial ? null : totals.usd));
  return (
    <>
      <FigureTable label="Totals" nameOfA="A, baseline">
        <Line name="Cost" a={formatCost(a.totals)} b={formatCost(b.totals)}>
          <Change a={usdA ?? null} b={usdB ?? null} format={formatUsd} />
        </Line>
        <Line name="Cached" title="The share of the input" a={formatShare(shareA)} b={formatShare(shareB)}>
          <Change a={points === null ? null : 0} b={points} format={(amount) => `${amount} pt`} />
        </Line>
        {FIGURES.map(({ name, title, of, format = formatFigure }) => (
          <Line key={name} name={name} title={title} a={format(of(a))} b={format(of(b))}>
            <Change a={of(a)} b={of(b)} format={format} />
          </Line>
        ))}
      </FigureTable>
      <Notes name="A" side={a} />
      <Notes name="B" side={b} />
      <Bands a={a} b={b} />
      <About name="A" side={a} />
      <About name="B" side={b} />
    </>
  );
}

function Bands({ a, b }: Sides) {
  const kinds = [...new Set(Object.values(BANDS))];
  const tokensOf = ({ bands }: SideView, look: (typeof kinds)[number]) =>
    bands.reduce((sum, { band, tokens }) => sum + (BANDS[band] === look ? tokens : 0), 0);
  const lines = [
    ...kinds.map((look) => ({ ...look, inA: tokensOf(a, look), inB: tokensOf(b, look) })),
    { kind: 'other', title: 'Image prompts', inA: a.imageInput, inB: b.imageInput },
  ].filter(({ inA, inB }) => inA + inB > 0);
  if (lines.length === 0) return null;
  const most = Math.max(...lines.flatMap(({ inA, inB }) => [inA, inB]));
  const amount = (tokens: number) => (
    <>
      {formatFigure(tokens)}
      <span class="compare-bar" style={{ width: `${(100 * tokens) / most}%` }} />
    </>
  );
  return (
    <FigureTable label="Tokens in, by band">
      {lines.map(({ kind, title, inA, inB }) => (
        <Line key={title} name={title} kind={kind} a={amount(inA)} b={amount(inB)}>
          <Change a={inA} b={inB} format={formatFigure} />
        </Line>
      ))}
    </FigureTable>
  );
}

function FigureTable({
  label,
  nameOfA = 'A',
  children,
}: {
  label: string;
  nameOfA?: string;
  children: ComponentChildren;
}) {
  return (
    <table class="compare-table" aria-label={label}>
      <thead>
        <tr>
          <th scope="col" class="caption">
            {label}
          </th>
          <th scope="col">{nameOfA}</th>
          <th scope="col">B</th>
          <th scope="col" title="B less the baseline, and that as a share of the baseline">
            Change
          </th>
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  );
}

interface LineProps {
  name: string;
  title?: string;
  kind?: string;
  a: ComponentChildren;
  b: ComponentChildren;
  children: ComponentChildren;
}

function Line({ name, title, kind, a, b, children }: LineProps) {
  return (
    <tr class="hoverable" data-kind={kind}>
      <th scope="row" title={title}>
        {name}
      </th>
      <td>{a}</td>
      <td>{b}</td>
      <td>{children}</td>
    </tr>
  );
}

function Change({ a, b, format }: { a: Amount; b: Amount; format: (amount: number) => string }) {
  const change = formatChange(a, b, format);
  return change ? <Signed {...change} /> : <Signed muted amount={a === null || b === null ? '–' : 'same'} />;
}

function Signed({ amount, relative, muted }: { amount: string; relative?: string; muted?: boolean }) {
  return (
    <>
      <span class={muted ? 'muted' : undefined}>{amount}</span>
      <span class="compare-relative muted">{relative}</span>
    </>
  );
}

function About({ name, side: { models, scripted } }: { name: string; side: SideView }) {
  if (models.length === 0) return null;
  return (
    <p class="muted compare-about">
      {name} called {models.join(', ')}
      {scripted && ' (scripted)'}.
    </p>
  );
}

function Notes({ name, side }: { name: string; side: SideView }) {
  const note = shortfallNote(name, side);
  const marks = runNotes(side.marks, name).join(' ');
  return (
    <>
      {note && <Note tone="warning">{note}</Note>}
      {marks && <Note>{marks}</Note>}
    </>
  );
}
