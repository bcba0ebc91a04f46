/** The page's one plain script. It unpacks the panels and starts them. */
import { messageOf } from '../../src/core/log/user-error.ts';
import { runScript, unpack } from './parts.ts';

async function start(): Promise<void> {
  const [style, panel] = await Promise.all([unpack('style').text(), unpack('panel').text()]);
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(style);
  document.adoptedStyleSheets = [sheet];
  runScript(panel);
}

const root = document.getElementById('root');
// A page that a browser saved holds what was on screen then.
root?.replaceChildren();
start().catch((error: unknown) => {
  const textContent = `This page of Agent X-ray could not start. It needs a current browser and the whole file. ${messageOf(error)}`;
  root?.append(Object.assign(document.createElement('p'), { className: 'page-notice', role: 'alert', textContent }));
});
