import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readListings } from '../../src/runtime/daemon/directory.ts';
import { ChatView } from '../support/chat.ts';
import { runCli, spawnCli } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { openTerminal } from '../support/terminal.ts';

/** Goes on from the session that the first connection began. */
export function describeClients(stage) {
  describe('two windows, a terminal and serve on one session', () => {
    let editor, model, chat, terminal, serve, firstDaemon;
    const requestsFor = (prompt) => model.requests.filter(({ view }) => view?.prompt === prompt).length;

    before(async () => {
      ({ editor, model, chat } = stage);
      firstDaemon = readListings(editor.home).find(({ role }) => role === 'editor');
      const [{ id }] = JSON.parse((await runCli(['sessions', '--json'], { home: editor.home })).stdout);
      terminal = openTerminal(['chat', '--session', id], editor.home);
      await terminal.sees(/editor: Hello there[^]*You said: Hello there/);
    });
    after(() => Promise.all([terminal?.dispose(), serve?.stop()]));

    it("approves the editor's turn from the terminal, and shows the result in both", async () => {
      const write = { name: 'write_file', args: { file_path: '/a.md', content: 'A' } };
      stage.script = ({ step }) => [{ toolCalls: [write] }, 'The draft is written.'][step];
      terminal.type('/policy write_file ask\r');
      await terminal.sees(/ask +write_file/);
      await chat.send('Write it');
      await chat.sees('Run write_file?');
      await terminal.sees(/y approve/);
      terminal.type('y\r');

      await terminal.sees(/you approved it[^]*The draft is written\./);
      assert.match(
        await (await chat.turn('Write it')).innerText(),
        /Approved in the terminal[^]*The draft is written\./,
      );
    });

    it('drives the same session from a second window, with one loop', async () => {
      const second = await editor.openWindow();
      await second.runCommand('Open Session…');
      await second.pick('Hello there');
      const otherChat = await ChatView.open(second);
      await otherChat.turn('Write it');
      await otherChat.ask('From the other window');

      await chat.sees('You said: From the other window');
      await terminal.sees(/You said: From the other window/);
      assert.equal(requestsFor('From the other window'), 1);
      await second.page.close();
    });

    describe('after a reload in the middle of a turn, and of the set-up of another connection', () => {
      before(async () => {
        const slow = Promise.withResolvers();
        stage.script = () => ({ text: 'Slowly, to the end.', hold: slow.promise });
        serve = spawnCli(['serve'], { home: editor.home });
        await serve.waitFor(/Serving/);
        await chat.send('Take your time');
        await eventually(() => assert.equal(requestsFor('Take your time'), 1));

        await editor.runCommand('Connect a Model…');
        await stage.connectCompatible(stage.key);
        await editor.quickInput.getByText('large').waitFor();
        // The palette would end the set-up first.
        await editor.open(editor.urlOf(editor.workspace));
        chat = stage.chat = await ChatView.open(editor);
        await eventually(() => assert.ok(readListings(editor.home).every(({ id }) => id !== firstDaemon.id)));
        await chat.turn('Take your time', 'running');
        slow.resolve();
      });

      it('has gone on with the turn in serve', async () => {
        await terminal.sees(/Slowly, to the end\./);
        await chat.turn('Slowly, to the end.');
        assert.equal(requestsFor('Take your time'), 1);
      });

      it('has kept nothing of the set-up', async () => {
        await editor.runCommand('Manage Connections…');
        await editor.quickInput.getByText('large · default').waitFor();
        const names = await editor.quickInput
          .locator('.monaco-list-row')
          .evaluateAll((rows) => rows.map((row) => row.querySelector('.label-name').textContent.trim()));
        assert.deepEqual(names, [new URL(model.baseUrl).host, 'Connect a Model…']);
        await editor.page.keyboard.press('Escape');
      });

      it('still has the key, and has written it nowhere in its home', async () => {
        // Or the turn would run in serve, with the key that it was lent.
        await serve.stop();
        await chat.ask('Still here');
        const entries = readdirSync(editor.home, { recursive: true, withFileTypes: true });
        const files = entries.filter((entry) => entry.isFile());
        assert.ok(files.length > 0);
        for (const { parentPath, name } of files)
          assert.ok(!readFileSync(join(parentPath, name)).includes(stage.key), name);
      });
    });
  });
}
