import assert from 'node:assert/strict';
import type { Locator } from 'playwright-core';
import { eventually } from './eventually.ts';

/** The top left of a part of the window that runs to its bottom right. */
export interface Corner {
  x: number;
  y: number;
}

/** Runs in the page. The middle of the first line that no edge or scroller cuts off, from the element's own corner. */
async function pointInSight(element: Element) {
  const seen = await new Promise<IntersectionObserverEntry>((resolve) => {
    const observer = new IntersectionObserver(([entry]) => {
      observer.disconnect();
      resolve(entry);
    });
    observer.observe(element);
  });
  const { intersectionRect: part, boundingClientRect: whole } = seen;
  const line = Math.min(whole.height, 16);
  if (part.width === 0 || part.height < line - 1) return undefined;
  return { x: part.left - whole.left + part.width / 2, y: part.top - whole.top + line / 2 };
}

async function isInSight(target: Locator, covered?: Corner): Promise<boolean> {
  const soon = { timeout: 2000 };
  const [point, box] = await Promise.all([target.evaluate(pointInSight, undefined, soon), target.boundingBox(soon)]);
  if (!point || !box) return false;
  const [x, y] = [box.x + point.x, box.y + point.y];
  if (covered && x >= covered.x && y >= covered.y) return false;
  const isUnderToast = (at) => Boolean(document.elementFromPoint(at.x, at.y)?.closest('.notification-toast'));
  return !(await target.page().evaluate(isUnderToast, { x, y }));
}

/**
 * Waits until a person could see one of these, without scrolling or closing a notification.
 * A notification goes by itself in the end, so one that must never hide them is given as `covered`.
 */
export function onScreen(target: Locator, covered?: Corner): Promise<void> {
  return eventually(async () => {
    const all = await target.all();
    for (const each of all) if (await isInSight(each, covered)) return;
    assert.fail(`${all.length > 0 ? 'Out of sight' : 'Not there'}: ${String(target)}`);
  });
}
