/** A chapter's button: finds a session that shows its subject, or plays the demo to get one. */
import PQueue from 'p-queue';
import * as vscode from 'vscode';
import { UserError } from '../../../core/log/user-error.ts';
import type { Spot, SpotId } from '../../../core/views/tutor/spots.ts';
import type { Extension } from '../extension.ts';
import { partAfter, markDone } from './book.ts';
import type { Hints } from './hints.ts';

/** Looking into a session costs a fold of its log. */
const DEMOS_TRIED = 4;

type Found = Spot & { sessionId: string };

export function registerShowSpot(ext: Extension, hints: Hints): void {
  // One at a time, so that a second press finds the demo that the first one started.
  const searches = new PQueue({ concurrency: 1 });

  /** `from` is the walkthrough whose button this is. */
  ext.command('agentXray.book.show', async (spot: SpotId, from: string = spot) => {
    const found = await searches.add(async () => (await findShown(ext, spot)) ?? playDemo(ext, spot));
    if (!found) return;
    const { sessionId, tab, selection, caption } = found;
    await vscode.commands.executeCommand('agentXray.openPanel', { sessionId, tab, ...selection });
    await markDone(ext, spot);
    const next = from === spot ? partAfter(from) : undefined;
    hints.show(caption, next ? `Next: ${next.label}` : 'Back to Get Started', 'agentXray.openBook', next?.id ?? from);
  });
}

/** The session on the screen comes first, since a reader's own run teaches more than ours. An exercise does not count. */
async function findShown({ client, focus }: Extension, spot: SpotId): Promise<Found | undefined> {
  const sessions = await client.query('sessions.list', {});
  const shown = sessions.filter(
    ({ id, source, scripted }) => id === focus.current.sessionId && !(scripted && source === 'import'),
  );
  const demos = sessions.filter(({ source, scripted }) => source === 'replay' && scripted).slice(0, DEMOS_TRIED);
  for (const { id: sessionId } of [...shown, ...demos]) {
    const found = await client.query('book.spot', { sessionId, spot });
    if (found) return { ...found, sessionId };
  }
  return undefined;
}

function playDemo({ client, sessions }: Extension, spot: SpotId): Thenable<Found | undefined> {
  const location = vscode.ProgressLocation.Notification;
  return vscode.window.withProgress(
    { location, title: 'Playing the scripted demo', cancellable: true },
    async (_, token) => {
      const { sessionId } = await client.act('demo.start', { pace: 'instant', decisions: 'recorded' });
      sessions.leaveToRecording(sessionId);
      let wake = () => {};
      const listeners = vscode.Disposable.from(
        client.watch(() => wake()),
        token.onCancellationRequested(() => wake()),
      );
      try {
        while (!token.isCancellationRequested) {
          const changed = new Promise<void>((resolve) => (wake = resolve));
          const { state, turn } = await client.query('session.status', { sessionId });
          if (state === 'idle' && turn) {
            const found = await client.query('book.spot', { sessionId, spot });
            if (found) return { ...found, sessionId };
            throw new UserError('not-found', `The demo ended before it got there. ${turn.failure?.message ?? ''}`);
          }
          await changed;
        }
        return undefined;
      } finally {
        listeners.dispose();
      }
    },
  );
}
