export function sumOf<T>(items: readonly T[], amount: (item: T) => number): number {
  let total = 0;
  for (const item of items) total += amount(item);
  return total;
}

/**
 * Whole numbers in proportion to `weights` that sum exactly to `total`. Rounding the running sum keeps each share
 * within one of its exact value, and each prefix too, which is what a cached prefix is measured against.
 */
export function apportion(weights: readonly number[], total: number): number[] {
  const whole = sumOf(weights, (weight) => weight);
  let running = 0;
  let given = 0;
  return weights.map((weight, position) => {
    running += weight;
    const reached = whole > 0 ? Math.round((running / whole) * total) : 0;
    const upTo = position === weights.length - 1 ? total : reached;
    const share = upTo - given;
    given = upTo;
    return share;
  });
}
