/** The Browser view, worked as a user would, and an agent that gives it something to show. */
import type { Locator } from 'playwright-core';
import type { Script } from '../../fixtures/scripted-model/index.ts';

const OWN_PAGE =
  '<title>Draft</title><link rel="stylesheet" href="look.css"><h1>Draft</h1><p>Written by the agent.</p>';

/** `origin` serves the form. The reply at each step of 'Make a page' waits for its entry in `holds`. */
export function browsingScript(origin: string, holds: Record<number, { promise: Promise<void> }> = {}): Script {
  return ({ prompt, step, results }) => {
    const open = ['browser_open', { url: '/site/index.html' }];
    const rename = (old_string, new_string) => [
      'edit_file',
      { file_path: '/site/index.html', old_string, new_string, replace_all: true },
    ];
    const calls = {
      'Fill in the form': [
        ['browser_open', { url: origin }],
        ['browser_act', { action: 'fill', target: '#name', value: 'Ada' }],
        ['browser_act', { action: 'select', target: '#plan', value: 'Team' }],
      ],
      'What now?': [['browser_read', { what: 'text' }]],
      'Make a page': [
        [
          'write_file',
          { file_path: '/site/look.css', content: 'body { font: 48px sans-serif; margin: 80px; background: #def }' },
        ],
        ['write_file', { file_path: '/site/index.html', content: OWN_PAGE }],
        open,
        ['browser_snapshot', {}],
        rename('Draft', 'Second'),
        open,
      ],
      'Finish it': [rename('Second', 'Final'), open],
    };
    const [name, args] = calls[prompt][step] ?? [];
    const hold = prompt === 'Make a page' ? holds[step]?.promise : undefined;
    if (name) return { toolCalls: [{ name, args }], hold };
    return `I was told:\n\n${results[0].text}${prompt === 'Make a page' ? '\n\nSee [the page](/site/index.html).' : ''}`;
  };
}

export class BrowserView {
  readonly body: Locator;

  constructor(body: Locator) {
    this.body = body;
  }

  inMode(mode: string): Promise<void> {
    return this.body.locator(`.viewport[data-mode="${mode}"]`).waitFor();
  }

  titled(name: string | RegExp): Promise<void> {
    return this.body.getByRole('heading', { name }).waitFor();
  }

  /** The first row of the feed that holds this. */
  step(text: string): Locator {
    return this.body.getByRole('row').filter({ hasText: text }).first();
  }

  press(name: string): Promise<void> {
    return this.body.getByRole('button', { name, exact: true }).click();
  }

  /** Clicks a pixel of the page, through the scaled picture. */
  async clickPage({ x, y }: { x: number; y: number }, pageWidth = 1280): Promise<void> {
    const screen = this.body.locator(`.screen[style*="--width: ${pageWidth}"]`);
    await screen.waitFor();
    const scale = (await screen.boundingBox()).width / pageWidth;
    await screen.click({ position: { x: x * scale, y: y * scale } });
  }
}
