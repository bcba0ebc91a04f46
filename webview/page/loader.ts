/** The page's one plain script. It unpacks the panels and starts them. */
import { messageOf } from '../../src/core/log/user-error.ts';
import { parsed, runScript, unpack, unpackText } from './parts.ts';

declare global {
  /** It starts first, and loads while the panels do. Its first message is the tokenizer's vocabulary. */
  var pageWorker: Promise<Worker>;
}

async function startWorker(): Promise<Worker> {
  const code = new Blob([await unpack('worker')], { type: 'text/javascript' });
  const worker = new Worker(URL.createObjectURL(code));
  const { buffer } = await unpack('tokens');
  worker.postMessage(buffer, [buffer]);
  return worker;
}

async function start(): Promise<void> {
  globalThis.pageWorker = startWorker();
  // The panels say so if it fails.
  globalThis.pageWorker.catch(() => {});
  const [style, panel] = await Promise.all([unpackText('style'), unpackText('panel'), parsed()]);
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
