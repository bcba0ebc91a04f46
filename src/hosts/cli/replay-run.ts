import { statSync } from 'node:fs';
import { MemoryLog } from '../../core/log/memory-log.ts';
import { UserError } from '../../core/log/user-error.ts';
import { formatCount, plural } from '../../core/text/format.ts';
import { StoreMirror } from '../../runtime/capture/store-mirror.ts';
import { titleOf } from '../../runtime/capture/title.ts';
import type { CaptureProxy, ProxyFlags } from '../../runtime/launch/proxy.ts';
import { openReplayProxy } from '../../runtime/launch/replay.ts';
import { kernelHome } from '../../runtime/paths.ts';
import { ReplayMatcher } from '../../sources/proxy/replay-matcher.ts';
import { Replayer } from '../../sources/proxy/replayer.ts';
import { runBehind } from './capture-child.ts';
import { checkWritable, SavingGuard, startRecording, tellStored } from './capture-saving.ts';
import type { ReadLog } from './read-log.ts';
import { tell, terminalText } from './terminal-text.ts';

export interface ReplayOptions extends ProxyFlags {
  paced?: boolean;
  strict?: boolean;
  ignore?: string[];
  liveFrom?: number;
  liveOnMiss?: boolean;
  out?: string;
}

/** A run that fails early would leave only its first calls in the place of the recording. */
export function checkOut(file: string, { out }: ReplayOptions): void {
  if (out === undefined) return;
  checkWritable(out);
  const [read, written] = [file, out].map((path) => statSync(path, { throwIfNoEntry: false, bigint: true }));
  if (read && read.ino === written?.ino && read.dev === written.dev) {
    throw new UserError('invalid', '--out would overwrite the recording that is replayed. Name another file.');
  }
}

/** Resolves to the exit status. */
export async function replay(recording: ReadLog, command: string[], options: ReplayOptions): Promise<number> {
  const { paced, strict, ignore = [], liveFrom, liveOnMiss, out, ...flags } = options;
  const matcher = new ReplayMatcher(recording, { keepsAborted: true, ignore });
  if (liveFrom !== undefined && liveFrom > matcher.callCount + 1) {
    const most = `--live-from can be at most ${matcher.callCount + 1}`;
    throw new UserError('invalid', `The recording has ${plural(matcher.callCount, 'call')}, so ${most}.`);
  }
  const mayGoLive = liveFrom !== undefined || liveOnMiss === true;
  const log = new MemoryLog(titleOf(command));
  log.append({ kind: 'session.created', at: Date.now(), source: 'capture', origin: log.title });
  let mirror: StoreMirror | undefined;
  const replayer = new Replayer({
    matcher,
    pace: paced ? 'recorded' : 'instant',
    liveFrom,
    liveOnMiss,
    log: mayGoLive || out !== undefined ? log : undefined,
    onMiss(message, diff) {
      tell(message);
      process.stderr.write(terminalText(diff));
    },
    // Only a run that spends something is stored.
    onLive: () => (mirror ??= new StoreMirror(log, { home: kernelHome(process.env), warn: tell })),
  });
  const program = { command, cwd: process.cwd(), env: process.env };
  const proxy = await openReplayProxy(program, { ...flags, mayGoLive }, { replayer, warn: tell, onGap: tell });
  for (const event of recording.events) if (event.kind === 'notice' || event.kind === 'gap') tell(event.message);
  if (flags.upstream && !mayGoLive) tell('Nothing goes to --upstream without --live-from or --live-on-miss.');
  const save = out === undefined ? undefined : startRecording(log, out);

  const guard = new SavingGuard();
  try {
    const status = await runBehind(proxy, command, () => (save || mirror) && guard.begin());
    const [isSaved = true, stored] = await Promise.all([save?.(), mirror?.finish()]);
    guard.end();
    const { counts } = replayer;
    for (const line of countLines(counts, flags.transparent ? proxy : undefined)) tell(line);
    if (stored) {
      const { sumUpLive } = await import('../../runtime/capture/summary.ts');
      for (const line of (await sumUpLive(log, stored)).lines) tell(`Live: ${line}`);
      tellStored(stored);
    }
    const isBreach = strict === true && counts.missed + counts.refused > 0;
    if (isBreach && status === 0) tell('The program succeeded, but --strict fails a run with a miss.');
    return isBreach || (status === 0 && !isSaved) ? 1 : status;
  } finally {
    await mirror?.finish();
    guard.end();
  }
}

function countLines({ replayed, live, missed, refused }: Replayer['counts'], transparent?: CaptureProxy): string[] {
  if (replayed + live + missed + refused === 0) {
    const advice =
      'No request arrived. A program that ignores the base-URL variables, such as OPENAI_BASE_URL, is not replayed. For an endpoint in code, use replay --transparent.';
    return transparent?.advice() ?? [advice];
  }
  const others = Object.entries({ missed, 'went live': live, 'could not go live': refused });
  const told = others.filter(([, count]) => count > 0).map(([fate, count]) => `; ${formatCount(count)} ${fate}`);
  return [`Answered ${plural(replayed, 'request')} from the recording${told.join('')}.`];
}
