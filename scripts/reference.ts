/** The tables in the docs that are made from the source. `node scripts/reference.ts` rewrites them. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { z } from 'zod';
import manifest from '../package.json' with { type: 'json' };
import { actions } from '../src/core/protocol/actions.ts';
import { logQueries } from '../src/core/protocol/logs.ts';
import { sessionQueries } from '../src/core/views/queries.ts';
import { installDir } from '../src/runtime/paths.ts';

function fields({ shape }: z.ZodObject): string {
  const names = Object.entries<z.ZodType>(shape).map(
    ([name, type]) => name + (type.safeParse(undefined).success ? '?' : ''),
  );
  return names.map((name) => `\`${name}\``).join(', ');
}

function table(heading: string[], rows: string[][]): string {
  const lines = [heading, heading.map(() => '---'), ...rows];
  return lines
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|').replaceAll('\n', ' ')).join(' | ')} |`)
    .join('\n');
}

type Setting = { default?: unknown; description?: string; markdownDescription?: string; scope?: string };

const settings = [manifest.contributes.configuration]
  .flat()
  .flatMap(({ properties }) => Object.entries<Setting>(properties));

const TABLES: Record<string, string> = {
  actions: table(
    ['Action', 'Parameters', 'Result', 'Does'],
    Object.entries(actions).map(([name, { params, result, summary }]) => [
      `\`${name}\``,
      fields(params),
      fields(result),
      summary,
    ]),
  ),
  queries: table(
    ['Query', 'Parameters beside `sessionId`'],
    Object.entries(sessionQueries).map(([name, { params }]) => [`\`${name}\``, fields(params)]),
  ),
  'log-queries': table(
    ['Query', 'Parameters', 'Gives'],
    Object.entries(logQueries).map(([name, { params, summary }]) => [`\`${name}\``, fields(params), summary]),
  ),
  commands: table(
    ['Command', 'Id'],
    manifest.contributes.commands.map(({ title, command }) => [title, `\`${command}\``]),
  ),
  launch: table(
    ['Attribute', 'Is'],
    manifest.contributes.debuggers
      .flatMap(({ configurationAttributes }) => Object.entries(configurationAttributes.launch.properties))
      .map(([name, { markdownDescription }]) => [`\`${name}\``, markdownDescription]),
  ),
  settings: table(
    ['Setting', 'Default', 'A workspace may set it', 'Is'],
    settings.map(([name, setting]) => [
      `\`${name}\``,
      `\`${JSON.stringify(setting.default ?? null)}\``,
      ['machine', 'application'].includes(setting.scope ?? '') ? 'no' : 'yes',
      setting.markdownDescription ?? setting.description ?? '',
    ]),
  ),
};

export const REFERENCE_PATH = join(installDir(), 'docs', 'reference', 'commands.md');

export function withCurrentTables(page: string): string {
  return page.replace(
    /(<!-- table: ([\w-]+) -->\n)[^]*?(<!-- end -->)/g,
    (_, start: string, name: string, end: string) => `${start}${TABLES[name]}\n${end}`,
  );
}

if (process.argv[1] === import.meta.filename) {
  writeFileSync(REFERENCE_PATH, withCurrentTables(readFileSync(REFERENCE_PATH, 'utf8')));
}
