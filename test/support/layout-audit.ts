/** Finds what a designer would not let pass: text that is cut off, squeezed into a column of letters, or on other text. */
import type { Locator } from 'playwright-core';

/** One line for each fault. Text that ends in an ellipsis or can be scrolled to is whole enough, unless it is a figure. */
export function layoutFaults(view: Locator): Promise<string[]> {
  return view.evaluate((body) => {
    const SLACK_PX = 1.5;
    const faults = new Set<string>();
    const drawn: { text: string; node: Node; left: number; right: number; top: number; bottom: number }[] = [];
    const walker = document.createTreeWalker(body, NodeFilter.SHOW_TEXT);
    for (let node = walker.nextNode(); node; node = walker.nextNode()) {
      const [text, parent] = [node.textContent.trim().slice(0, 40), node.parentElement];
      const isShown = parent.checkVisibility({ visibilityProperty: true, opacityProperty: true });
      // A treemap's tiles and a graph's picture show as much as fits, by design.
      if (text === '' || !isShown || parent.closest('.tile, svg')) continue;
      if (getComputedStyle(parent).clipPath !== 'none') continue;
      const range = document.createRange();
      range.selectNodeContents(node);
      const rects = [...range.getClientRects()];
      if (rects.length > 2 && rects.every(({ width }) => width < 30)) faults.add(`squeezed: "${text}"`);
      for (const rect of rects) {
        let { left, right, top, bottom } = rect;
        let isExcused = false;
        for (let box = parent; box; box = box.parentElement) {
          const style = getComputedStyle(box);
          const contains = /strict|paint/.test(style.contain);
          if (style.overflowX === 'visible' && !contains) continue;
          const edge = box.getBoundingClientRect();
          const isCut = right > left && (right > edge.right + SLACK_PX || left < edge.left - SLACK_PX);
          isExcused ||=
            /auto|scroll/.test(style.overflowX) || (style.textOverflow === 'ellipsis' && !parent.closest('.number'));
          if (isCut && !isExcused) faults.add(`cut: "${text}"`);
          [left, right] = [Math.max(left, edge.left), Math.min(right, edge.right)];
          [top, bottom] = [Math.max(top, edge.top), Math.min(bottom, edge.bottom)];
        }
        // Rows scroll under a header that stays.
        const over = document.elementFromPoint((left + right) / 2, top + 1)?.closest('.list-header');
        if (right > left && bottom > top && (!over || over.contains(node)))
          drawn.push({ text, node, left, right, top, bottom });
      }
    }
    for (const [at, a] of drawn.entries()) {
      for (const b of drawn.slice(at + 1)) {
        const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
        const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
        if (a.node !== b.node && across > SLACK_PX && down > 4) faults.add(`collide: "${a.text}" and "${b.text}"`);
      }
    }
    return [...faults];
  });
}
