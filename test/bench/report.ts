interface Target {
  /** Printed straight after each number: "×", " ms", " MB". */
  unit?: string;
  atMost?: number;
  atLeast?: number;
  /** What the figure was worked out from. */
  detail?: string;
}

const digits = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });

/** Prints one figure of a benchmark. A miss is marked but is no failure, since times vary with the machine. */
export function report(what: string, value: number, { unit = '', atMost, atLeast, detail }: Target = {}): void {
  const show = (figure: number) => digits.format(figure) + unit;
  const notes = [
    atMost !== undefined && `${value <= atMost ? 'meets' : 'MISSES'} ≤ ${show(atMost)}`,
    atLeast !== undefined && `${value >= atLeast ? 'meets' : 'MISSES'} ≥ ${show(atLeast)}`,
    detail,
  ];
  console.log(`  ${what.padEnd(56)} ${show(value).padStart(12)}  ${notes.filter(Boolean).join('; ')}`.trimEnd());
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}
