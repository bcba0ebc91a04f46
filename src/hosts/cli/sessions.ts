/** The commands that list stored sessions and move them to and from files. */
import { type Command, Option } from 'commander';
import type { ActionInput } from '../../core/protocol/actions.ts';
import type { SessionRecord } from '../../core/protocol/queries.ts';
import { kernelHome } from '../../runtime/paths.ts';
import { FILE_HELP } from './read-log.ts';
import { terminalJson, terminalLine } from './terminal-text.ts';

const SCRIPTED = '(scripted)';

type Format = ActionInput<'session.export'>['format'];

interface ExportOptions {
  format: Format;
  out?: string;
  content?: boolean;
}

export function registerSessions(program: Command): void {
  program
    .command('sessions')
    .description('list the stored sessions, newest first')
    .option('--json', 'print a JSON list')
    .action(async ({ json }: { json?: boolean }) => {
      const { openStoreToRead } = await import('../../runtime/store/open-store.ts');
      const store = openStoreToRead(kernelHome(process.env));
      const sessions = store?.sessions.list() ?? [];
      store?.dispose();
      if (json) console.log(terminalJson(sessions, 2));
      else if (sessions.length === 0) console.error('There are no sessions yet. Try: agent-xray demo');
      else console.log(sessions.map(sessionLine).join('\n'));
    });

  program
    .command('import')
    .description(
      "store a recording, HAR file, VCR cassette, trace or coding agent's log as a session, and print the session's id",
    )
    .argument('<file>')
    .action(async (path: string) => (await import('./import-run.ts')).importIntoStore(path));

  program
    .command('export')
    .description('write a session to a file or to stdout; otlp with no --out goes to your OpenTelemetry collector')
    .argument('<file-or-id>', FILE_HELP)
    .addOption(
      new Option('--format <format>', 'what to write')
        .choices(['recording', 'har', 'csv', 'otlp', 'html'])
        .default('recording'),
    )
    .option('--out <file>', 'the file to write')
    .option('--content', 'put prompts, answers, arguments and results in otlp spans')
    .action(async (name: string, { format, out, content: includeContent }: ExportOptions) => {
      const { exportRun, sendRun } = await import('./export-run.ts');
      await (format === 'otlp' && !out
        ? sendRun(name, includeContent)
        : exportRun(name, { format, includeContent }, out));
    });
}

function sessionLine({ id, createdAt, source, scripted, title }: SessionRecord): string {
  const time = new Date(createdAt).toLocaleString('sv', { dateStyle: 'short', timeStyle: 'short' });
  const label = scripted && !title.endsWith(SCRIPTED) ? ` ${SCRIPTED}` : '';
  return `${id}  ${time}  ${source.padEnd(7)}  ${terminalLine(title)}${label}`;
}
