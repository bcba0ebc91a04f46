import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import { commands } from '../../../src/hosts/cli/commands.ts';
import { slashCommands } from '../../../src/hosts/cli/terminal/slash-commands.ts';
import { installDir } from '../../../src/runtime/paths.ts';

function leavesOf(command, path = []) {
  if (command.commands.length === 0) return [{ name: path.join(' '), flags: command.options.map(({ long }) => long) }];
  return command.commands.flatMap((child) => leavesOf(child, [...path, child.name()]));
}

describe('docs/reference/cli.md', () => {
  const spans = readFileSync(join(installDir(), 'docs', 'reference', 'cli.md'), 'utf8').match(/`[^`\n]+`/g);
  const usageOf = (name) => spans.find((span) => new RegExp(`^\`${name}[ \`]`).test(span));

  it('shows every command with exactly its options', () => {
    const program = new Command().enablePositionalOptions();
    for (const register of commands) register(program);
    for (const { name, flags } of leavesOf(program)) {
      assert.ok(usageOf(name), name);
      assert.deepEqual((usageOf(name).match(/--[\w-]+/g) ?? []).toSorted(), flags.toSorted(), name);
    }
  });

  it('names every command of the terminal client', () => {
    assert.deepEqual(
      Object.keys(slashCommands).filter((name) => !usageOf(`/${name}`)),
      [],
    );
  });
});
