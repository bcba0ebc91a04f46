/** The commands that list stored sessions and move them to and from files. */
import { type Command, Option } from 'commander';
import { UserError } from '../../core/log/user-error.ts';
import type { ActionInput } from '../../core/protocol/actions.ts';
import type { StrikeOptions } from '../../core/share/options.ts';
import type { SessionRecord } from '../../core/protocol/queries.ts';
import { kernelHome } from '../../runtime/paths.ts';
import { FILE_HELP } from './read-log.ts';
import { terminalJson, terminalLine } from './terminal-text.ts';

const SCRIPTED = '(scripted)';

type Format = ActionInput<'session.export'>['format'];

interface ExportOptions extends Pick<StrikeOptions, 'redact' | 'redactFound' | 'dropUnsearchable'> {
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

  const contentFlags = new Set<boolean>();
  program
    .command('export')
    .description('write a session to a file or to stdout; otlp with no --out goes to your OpenTelemetry collector')
    .argument('<file-or-id>', FILE_HELP)
    .addOption(
      new Option('--format <format>', 'what to write; an --out that ends in .html chooses html')
        .choices(['recording', 'har', 'csv', 'otlp', 'html'])
        .default('recording'),
    )
    .option('--out <file>', 'the file to write')
    .option('--content', 'put prompts, answers, arguments and results in otlp spans')
    .option('--no-content', 'keep only shapes, counts and costs, and replace all text by filler')
    .option('--redact <regex>', 'strike what matches, everywhere; may be repeated', (one, all?: string[]) => [
      ...(all ?? []),
      one,
    ])
    .option('--redact-found', 'strike all that looks secret or personal: keys, passwords, e-mail addresses, home paths')
    .option('--drop-unsearchable', 'leave out pictures, PDFs, signatures and encrypted reasoning')
    .on('option:content', () => contentFlags.add(true))
    .on('option:no-content', () => contentFlags.add(false))
    .action(async (name: string, { format: given, out, content, ...strike }: ExportOptions, command: Command) => {
      if (contentFlags.size > 1) throw new UserError('invalid', 'Give either --content or --no-content, not both.');
      const { exportRun, sendRun } = await import('./export-run.ts');
      const isGiven = command.getOptionValueSource('format') !== 'default';
      const format = isGiven ? given : (await import('./export-target.ts')).defaultFormat(out);
      const options = { ...strike, includeContent: content, noContent: content === false };
      await (format === 'otlp' && !out ? sendRun(name, options) : exportRun(name, { ...options, format }, out));
    });
}

function sessionLine({ id, createdAt, source, scripted, title }: SessionRecord): string {
  const time = new Date(createdAt).toLocaleString('sv', { dateStyle: 'short', timeStyle: 'short' });
  const label = scripted && !title.endsWith(SCRIPTED) ? ` ${SCRIPTED}` : '';
  return `${id}  ${time}  ${source.padEnd(7)}  ${terminalLine(title)}${label}`;
}
