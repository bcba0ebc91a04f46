import type { Command } from 'commander';
import { plural } from '../../core/text/format.ts';
import { type ReadLog, withLog } from './read-log.ts';
import { tell, terminalText } from './terminal-text.ts';

export function registerReplay(program: Command): void {
  program
    .command('replay')
    .description("answer a program's model calls from a recording, with no key and no network")
    .usage('[options] <file> -- <command...>')
    .argument('<file>', "a recording, HAR file or VCR cassette, or a stored session's id or the start of it")
    .argument('<command...>', 'the program and its arguments')
    .option('--paced', 'answer at the recorded pace, not at once')
    .action((file: string, command: string[], { paced }: { paced?: boolean }) =>
      withLog(file, (log) => replay(log, command, paced)),
    );
}

async function replay(log: ReadLog, command: string[], paced = false): Promise<void> {
  const { ReplayMatcher } = await import('../../sources/proxy/replay-matcher.ts');
  const { startReplayServer } = await import('../../sources/proxy/replay-server.ts');
  const { runBehind } = await import('./capture-child.ts');

  for (const event of log.events) if (event.kind === 'notice' || event.kind === 'gap') tell(event.message);
  let answered = 0;
  let missed = 0;
  const server = await startReplayServer({
    matcher: new ReplayMatcher(log, { keepsAborted: true }),
    env: process.env,
    pace: paced ? 'recorded' : 'instant',
    onAnswer: () => answered++,
    onMiss(miss) {
      missed++;
      tell(miss.message);
      process.stderr.write(terminalText(miss.detail));
    },
  });
  process.exitCode = await runBehind(server, command);
  if (answered + missed === 0) {
    tell(
      'No request arrived. A program that ignores the base-URL variables, such as OPENAI_BASE_URL, is not replayed.',
    );
  } else {
    tell(`Answered ${plural(answered, 'request')} from the recording${missed > 0 ? `; ${missed} missed` : ''}.`);
  }
}
