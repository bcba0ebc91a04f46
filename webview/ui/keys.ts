interface Axis {
  back: string;
  forward: string;
  /** How far Page Up and Page Down move. */
  page: number;
}

export const ACROSS: Axis = { back: 'ArrowLeft', forward: 'ArrowRight', page: 10 };
const DOWNWARDS: Axis = { back: 'ArrowUp', forward: 'ArrowDown', page: 10 };

/** Where a navigation key leads among `count` items. It takes the key, unless it is no such key. */
export function stepTo(event: KeyboardEvent, current: number, count: number, axis: Axis): number | undefined {
  if (count === 0 || event.altKey || event.ctrlKey || event.metaKey) return undefined;
  const steps = {
    [axis.back]: -1,
    [axis.forward]: 1,
    PageUp: -axis.page,
    PageDown: axis.page,
    Home: -count,
    End: count,
  };
  const step = steps[event.key];
  if (step === undefined) return undefined;
  event.preventDefault();
  return Math.max(0, Math.min(count - 1, current + step));
}

/** Lets the arrow keys move among the buttons inside the element that it is set on. */
export function stepAmongButtons(event: KeyboardEvent): void {
  const buttons = [...(event.currentTarget as HTMLElement).querySelectorAll<HTMLElement>('button:enabled')];
  const target = stepTo(event, buttons.indexOf(event.target as HTMLElement), buttons.length, DOWNWARDS);
  if (target !== undefined) buttons[target]?.focus();
}
