import type { Command } from 'commander';
import { PROVIDERS } from '../../sources/proxy/providers.ts';
import { addUpstream, addValue } from './capture.ts';
import { parseCall } from './option-values.ts';
import { withLog } from './read-log.ts';
import type { ReplayOptions } from './replay-run.ts';

export function registerReplay(program: Command): void {
  program
    .command('replay')
    .description("answer a program's model calls from a recording, with no key and no network")
    .usage('[options] <file> -- <command...>')
    .argument('<file>', "a recording, HAR file or VCR cassette, or a stored session's id or the start of it")
    .argument('<command...>', 'the program and its arguments')
    .option('--paced', 'answer at the recorded pace, not at once')
    .option('--strict', 'exit with 1 after any miss, whatever the program does')
    .option(
      '--ignore <path>',
      'leave a body field such as metadata.run_id out of the match, or every :date or :uuid; may be repeated',
      addValue,
    )
    .option('--live-from <call>', 'send this call and those after it upstream', parseCall)
    .option('--live-on-miss', 'send upstream whatever the recording has no answer for')
    .option(
      '--upstream <name=url>',
      `send live ${PROVIDERS.join(', ')} calls to this base URL; may be repeated`,
      addUpstream,
    )
    .option('--transparent', 'leave the program its own endpoints, and answer them through a proxy and a throwaway CA')
    .option('--host <host[:port]>', 'with --transparent, answer for this host too; may be repeated', addValue)
    .option('--out <file>', 'write a recording of the new run')
    .action(async (file: string, command: string[], options: ReplayOptions) => {
      const { checkOut, replay } = await import('./replay-run.ts');
      checkOut(file, options);
      process.exitCode = await withLog(file, (log) => replay(log, command, options));
    });
}
