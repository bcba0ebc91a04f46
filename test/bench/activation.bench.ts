// Activation in the real editor, as its own "Running Extensions" page reports it. Needs a build.
import { startEditor } from '../support/editor.ts';
import { median, report } from './report.ts';

const LOADS = 9;

const editor = await startEditor({ stock: true });
try {
  const timesMs: number[] = [];
  for (let load = 0; load < LOADS; load++) {
    if (load > 0) await editor.reload();
    await editor.runCommand('Developer: Show Running Extensions');
    const row = editor.page.locator('.runtime-extensions-editor .monaco-list-row', { hasText: 'Agent X-ray' });
    timesMs.push(Number(/(\d+)ms/.exec(await row.getByText(/Activation: \d+ms/).innerText())?.[1]));
  }
  const detail = `median of ${timesMs.join(', ')}`;
  report('activation, loading the code included', median(timesMs), { unit: ' ms', atMost: 100, detail });
} finally {
  await editor.dispose();
}
