/** Debug Agent in the real editor, on a Python agent in a workspace's venv and the real model. */
import assert from 'node:assert/strict';
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { readJson } from '../../scripts/lib/project.mjs';
import { QUIET } from '../../scripts/lib/real-parts.mjs';
import { DebugDriver } from '../support/debug-driver.ts';
import { type Editor, startEditor } from '../support/editor.ts';
import { type ModelServer, startModelServer } from './support/model-server.ts';
import { installed } from './support/programs.ts';

const [{ initialConfigurations }] = readJson('package.json').contributes.debuggers;

describe('a Python agent on llama.cpp, in the editor’s debugger', () => {
  let server: ModelServer;
  let editor: Editor;
  let debug: DebugDriver;

  const answerTo = (call: number) => JSON.parse(server.calls()[call].response).choices[0].message.content;

  before(async () => {
    // The last answer is the model's own, so it can hold the password only if the request does.
    server = await startModelServer('llama.cpp', { cues: [{ prompt: 'Tell me', isFree: true }] });
    editor = await startEditor({
      size: { width: 1600, height: 1000 },
      files: {
        'forgetful.py': readFileSync(join(import.meta.dirname, 'python/programs/forgetful.py')),
        '.vscode/launch.json': JSON.stringify({ configurations: initialConfigurations }),
      },
      env: { ...QUIET, OPENAI_BASE_URL: `${server.url}/v1`, OPENAI_API_KEY: 'none' },
      settings: { 'files.autoSave': 'off' },
    });
    symlinkSync(installed('agents'), join(editor.workspace, '.venv'));
    debug = new DebugDriver(editor);
  });
  after(() => Promise.all([editor?.dispose(), server?.stop()]));

  it('stops where the fact is lost, and the model has it once it is put back', async () => {
    await debug.addBreakpoint('lost "text"', 'walnut');
    await debug.openFile('forgetful.py');
    await editor.runCommand('Debug Agent');
    const request = await debug.pausedAt(3);
    assert.equal(server.calls().length, 2);
    await debug.append(request, 'You guard a door.', ' The password is walnut.');
    await debug.press('Continue');
    await debug.printed(/Answer 3: .*walnut/i);
    await debug.ended();
    assert.equal(server.calls().length, 3);
    assert.match(answerTo(2), /walnut/i);
  });

  it('restarts from that call with no request for those before it, and unedited the model lacks the fact', async () => {
    await debug.restartFrom(3, 3);
    await debug.pausedAt(3);
    assert.equal(server.calls().length, 3);
    await debug.press('Continue');
    await debug.ended();
    assert.equal(server.calls().length, 4);
    assert.doesNotMatch(server.calls()[3].request + answerTo(3), /walnut/i);
    await (await editor.webview('xray')).getByText(/2 requests in common/).waitFor();
    await editor.screenshot('real-debugger');
  });

  it('runs on F5 with the launch.json that the extension offers, which finds the venv too', async () => {
    await debug.tab('forgetful.py').click();
    await editor.page.keyboard.press('F5');
    await debug.pausedAt(3);
    assert.equal(server.calls().length, 6);
    await debug.press('Stop');
    await debug.ended();
  });
});
