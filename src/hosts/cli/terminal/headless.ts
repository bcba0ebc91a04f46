/** A turn with nobody at the keyboard: the answer goes to stdout, and all else to stderr. */
import { UserError } from '../../../core/log/user-error.ts';
import type { Client } from '../../../core/protocol/client.ts';
import type { SessionStatus, WaitingGate } from '../../../core/views/status/queries.ts';
import type { Daemon } from '../../../runtime/daemon/daemon.ts';
import { terminalText } from '../terminal-text.ts';
import { followSession } from './follow-session.ts';
import { describeGate } from './gates.ts';
import { type Output, TranscriptPrinter } from './transcript-printer.ts';

const FAILED = 1;
const WAITING = 3;
const INTERRUPTED = 130;

const output: Output = {
  answer: (text) => void process.stdout.write(terminalText(text)),
  line: (text) => console.error(terminalText(text)),
};

interface Watch {
  sessionId: string;
  /** The number of turns before the one to print. */
  from: number;
  /** While this prompt is in the queue, the turn that runs is somebody else's. */
  promptId?: string;
  gates: 'approve' | 'leave' | 'recorded';
}

/** Prints until the work is over or waits for a person, and returns the exit code. */
export async function watchHeadless(client: Client, daemon: Daemon, watch: Watch): Promise<number> {
  const { sessionId, promptId } = watch;
  const printer = new TranscriptPrinter(output, { showsPrompts: false });
  const interrupt = new AbortController();
  const onSignal = () => interrupt.abort();
  process.once('SIGINT', onSignal).once('SIGTERM', onSignal);
  let isQueued = false;
  let refusal: unknown;
  try {
    for await (const { page, status } of followSession(client, sessionId, watch.from, interrupt.signal)) {
      isQueued = status.queue.some((queued) => queued.promptId === promptId);
      printer.print(page);
      // A store that takes no more cannot say so in the log, so no update would ever come.
      daemon.settled(sessionId).catch((error: unknown) => {
        refusal = error;
        interrupt.abort();
      });
      if (status.gates.length > 0 && watch.gates === 'approve' && !isQueued) {
        for (const gate of status.gates) await sayYes(client, sessionId, gate);
      } else if (status.gates.length > 0 && watch.gates !== 'recorded') {
        for (const gate of status.gates) output.line(describeGate(gate), 'warning');
        output.line(`The turn waits. Decide in the editor, or with: agent-xray chat --session ${sessionId}`, 'warning');
        return WAITING;
      } else if (await isOver(client, daemon, watch, status)) {
        return status.turn?.outcome === 'done' && !isQueued ? 0 : FAILED;
      }
    }
    if (refusal) throw refusal;
    const stopping =
      isQueued && promptId
        ? client.act('turn.withdraw', { sessionId, promptId })
        : client.act('turn.cancel', { sessionId });
    await stopping.catch(ignoreIfOvertaken);
    output.line('Stopped.', 'warning');
    return INTERRUPTED;
  } finally {
    process.off('SIGINT', onSignal).off('SIGTERM', onSignal);
  }
}

/** A replay is idle between its turns, and a queue between its prompts, so the daemon is asked too. */
async function isOver(client: Client, daemon: Daemon, { sessionId }: Watch, status: SessionStatus): Promise<boolean> {
  if (status.state !== 'idle') return false;
  await daemon.settled(sessionId);
  return (await client.query('session.status', { sessionId })).seq === status.seq;
}

async function sayYes(client: Client, sessionId: string, { gateId, gate }: WaitingGate): Promise<void> {
  const asksValue = gate.type === 'interrupt' && !gate.before;
  const text = gate.type === 'question' ? (gate.choices[0] ?? 'Yes') : asksValue ? 'true' : undefined;
  const decision = text === undefined ? ({ type: 'approve' } as const) : ({ type: 'answer', text } as const);
  await client.act('gate.decide', { sessionId, gateId, decision }).catch(ignoreIfOvertaken);
}

function ignoreIfOvertaken(error: unknown): void {
  if (!(error instanceof UserError && ['conflict', 'not-found'].includes(error.code))) throw error;
}
