import assert from 'node:assert/strict';
import { join } from 'node:path';
import { encodeRecording } from '../../src/export/recording.ts';
import { importFile } from '../../src/sources/files/read-file.ts';
import { openRecording } from '../support/panel-driver.ts';
import { everythingIn } from '../support/struck.ts';
import { chatAnswer, chatRequest, user, WireLog } from '../support/wire-log.ts';

export function sharedFiles() {
  const picture = {
    type: 'image_url',
    image_url: { url: `data:image/gif;base64,R0lGODlhAQABAIAAAAAAAP///ywAAAAAAQABAAACAUwAOw==` },
  };
  const messages = [
    user('Project Kestrel is in /home/ingrid/work. $(bug) Tell olaf@example.org when it builds.'),
    user(`The .env file has OPENAI_API_KEY=sk-${'Ab3'.repeat(12)} and DB_PASSWORD=tern-4471 in it.`),
    { role: 'user', content: [picture] },
  ];
  const response = chatAnswer({ model: 'gpt-4o', message: { content: 'Kestrel builds with tern-4471.' } });
  return {
    'secrets.xray': encodeRecording(new WireLog().exchange({ request: chatRequest(messages, 'gpt-4o'), response })),
  };
}

/** The workspace holds `sharedFiles`. */
export function describeShare(stage) {
  it('Share… strikes what is ticked and what is typed, and the page says so when it is opened', async () => {
    const { editor } = stage;
    const row = (text) =>
      editor.quickInput.locator('.monaco-list-row', { has: editor.page.locator('.label-name', { hasText: text }) });
    const box = editor.quickInput.locator('.quick-input-box input');
    const panel = await openRecording(editor, 'secrets.xray');
    await panel.getByRole('button', { name: 'Share…' }).click();
    await row('tern-4471').getByText('2 places').waitFor();
    await row('Leave out').getByText('1 picture').waitFor();
    assert.equal(await editor.quickInput.locator('.codicon-bug').count(), 0);

    await row('olaf@example.org').getByRole('checkbox').click();
    await box.fill('kestrel');
    await editor.quickInput.getByText('add this text (2 places)').waitFor();
    await editor.screenshot('share-typed');
    await box.press('Enter');
    await row(/^kestrel$/).waitFor();
    await editor.screenshot('share-preview');
    await box.press('Enter');

    const path = join(editor.workspace, 'shared.html');
    await editor.quickInput.locator('.monaco-list-row', { hasText: '..' }).first().waitFor();
    await editor.answer('Share Session as a Page', path);
    await editor.notification(/Saved shared\.html\. Struck.*1 picture could not be searched/).waitFor();
    await editor.screenshot('share-saved');
    const all = everythingIn(await importFile(path));
    assert.doesNotMatch(all, /kestrel|ingrid|Ab3|tern-4471/i);
    assert.match(all, /olaf@example\.org/);

    const opened = await openRecording(editor, 'shared.html');
    await opened
      .getByRole('note')
      .getByText('Struck before sharing: 1 key in 1 place, 1 password in 2 places')
      .waitFor();
    await editor.screenshot('share-struck-note');
  });
}
