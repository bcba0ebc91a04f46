import assert from 'node:assert/strict';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { readJson } from '../../../scripts/lib/project.mjs';
import { readLaunch } from '../../../src/hosts/debug/launch.ts';
import {
  findPython,
  languageOf,
  nodeCommand,
  problemOfLine,
  splitLine,
} from '../../../src/hosts/vscode/debug/program.ts';
import { replyTo } from '../../../src/hosts/vscode/tutor/lunch-model.ts';
import { example } from '../../support/doc-examples.ts';
import { writeFiles } from '../../support/editor-server.ts';
import { tempDir } from '../../support/home.ts';

describe('the command that Debug Agent runs', () => {
  it('goes by a file’s ending, and else by the editor’s language', () => {
    const cases = [
      ['a.PY', ''],
      ['a.cjs', ''],
      ['a.mts', ''],
      ['agent', 'python'],
      ['a.go', 'go'],
    ];
    assert.deepEqual(
      cases.map(([file, id]) => languageOf(file, id)),
      ['python', 'javascript', 'typescript', 'python', undefined],
    );
  });

  it('takes the nearest venv within the workspace, and none from above it', () => {
    const top = tempDir();
    writeFiles(top, { '.venv/bin/python': '', 'one/venv/bin/python': '', 'one/src/a.py': '', 'two/src/a.py': '' });
    assert.equal(findPython(join(top, 'one/src'), top), join(top, 'one/venv/bin/python'));
    assert.equal(findPython(join(top, 'two/src'), top), join(top, '.venv/bin/python'));
    assert.equal(findPython(join(top, 'two/src'), join(top, 'two')), 'python3');
  });

  it('loads tsx for TypeScript only where the project has it', () => {
    const top = tempDir();
    assert.deepEqual(nodeCommand('a.ts', 'typescript', top), ['node', 'a.ts']);
    writeFiles(top, { 'node_modules/tsx/package.json': '{}' });
    assert.deepEqual(nodeCommand('a.ts', 'typescript', join(top, 'app')), ['node', '--import', 'tsx', 'a.ts']);
    assert.deepEqual(nodeCommand('a.js', 'javascript', top), ['node', 'a.js']);
  });

  it('reads any quoted words back from a typed line', async () => {
    const word = fc.string().filter((text) => !text.includes('"'));
    const readsBack = async (words) => {
      const line = words.map((each) => `"${each}"`).join(' ');
      assert.deepEqual([problemOfLine(line), splitLine(line)], [undefined, words]);
    };
    await fc.assert(fc.asyncProperty(fc.array(word, { minLength: 1 }), readsBack), { seed: 17 });
    assert.deepEqual(splitLine(String.raw` go run --name='a b' C:\src `), ['go', 'run', '--name=a b', 'C:\\src']);
  });

  it('refuses a line that needs a shell', () => {
    for (const line of ['make && ./agent', 'KEY=1 ./agent', './agent > log'])
      assert.match(problemOfLine(line), /No shell/);
    assert.match(problemOfLine('say "hello'), /not closed/);
    assert.match(problemOfLine(' '), /Type a program/);
  });

  it('is in a launch.json that the manifest describes and the adapter takes, in the docs too', () => {
    const [{ configurationAttributes, initialConfigurations }] = readJson('package.json').contributes.debuggers;
    const { properties } = configurationAttributes.launch;
    const documented = JSON.parse(example('reference/debugger.md', '--city'));
    for (const { type, request, name: _name, ...own } of [documented, ...initialConfigurations]) {
      assert.deepEqual([type, request], ['agent-xray', 'launch']);
      assert.deepEqual(
        Object.keys(own).filter((key) => !(key in properties)),
        [],
      );
      assert.deepEqual(readLaunch(own).launch.command, own.command);
    }
    // The adapter drops what it does not know, and refuses what it does.
    for (const name of Object.keys(properties))
      assert.throws(() => readLaunch({ command: ['node'], [name]: 7 }), new RegExp(`"${name}"`));
  });

  it('claims no language, so F5 and the gutter stay with each language’s own debugger', () => {
    const { debuggers, breakpoints } = readJson('package.json').contributes;
    assert.deepEqual([debuggers.map(({ languages }) => languages), breakpoints], [[undefined], undefined]);
  });
});

describe('chapter 11’s model', () => {
  const MENU = 'satay noodles (peanuts, wheat); tomato soup (cream); green salad (mustard)';
  function choice(system: string, menu = MENU) {
    const messages = [
      { role: 'system', content: system },
      { role: 'tool', content: menu },
      { role: 'user', content: 'Choose a dish for Mina.' },
    ];
    return replyTo({ messages }).content;
  }

  it('chooses by what the request holds, in the reader’s own words too', () => {
    assert.equal(choice('You choose lunch.'), 'Mina gets the satay noodles.');
    assert.equal(choice('Mina loves peanuts.'), 'Mina gets the satay noodles.');
    assert.equal(choice('She has a peanut allergy'), 'Mina gets the tomato soup, to avoid the peanuts.');
    assert.equal(choice('No wheat, and no cream.'), 'Mina gets the green salad, to avoid the wheat.');
    assert.equal(choice('No peanuts.', 'brittle (peanuts)'), 'Nothing on the menu is safe for Mina.');
    assert.equal(choice('', 'rice (rice)'), 'Mina gets the rice.');
  });

  it('answers whatever JSON an edit leaves', async () => {
    const message = fc.record({
      role: fc.constantFrom('user', 'tool'),
      content: fc.oneof(fc.jsonValue(), fc.constant('Choose')),
    });
    const answers = async (messages) => {
      const reply = replyTo({ messages });
      assert.ok(reply.content ?? reply.tool);
    };
    await fc.assert(fc.asyncProperty(fc.oneof(fc.jsonValue(), fc.array(message)), answers), { seed: 17 });
  });
});
