/** Renders the demo's drawings as PNGs. Record the demo again afterwards. */
import { join } from 'node:path';
import { drawings } from '../fixtures/demo-source/review/drawings.ts';
import { launchChromium } from '../test/support/editor-browser.ts';

const browser = await launchChromium({ stock: true });
try {
  const page = await browser.newPage();
  for (const [name, svg] of Object.entries(drawings)) {
    await page.setContent(`<body style="margin:0">${svg}`);
    await page
      .locator('svg')
      .screenshot({ path: join(import.meta.dirname, '../fixtures/demo-source/pictures', `${name}.png`) });
  }
} finally {
  await browser.close();
}
