/** Kills a real `serve` at seeded moments of gated work, and checks after each what must have survived. */
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { LogEvent } from '../../src/core/log/events.ts';
import type { Client } from '../../src/core/protocol/client.ts';
import { connectClient } from '../../src/core/protocol/rpc.ts';
import { readListings } from '../../src/runtime/daemon/directory.ts';
import { dial } from '../../src/runtime/daemon/socket.ts';
import { openStore } from '../../src/runtime/store/open-store.ts';
import { spawnCli } from './cli.ts';
import { startGatedWork } from './gated-work.ts';
import { tempDir } from './home.ts';

/** A turn of this work is about 200 events, so kills fall all over it. */
const MOST_EVENTS_BEFORE_KILL = 90;
const KILLS_PER_SESSION = 20;

function seeded(seed: number): () => number {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return state / 2 ** 32;
  };
}

class FaultRun {
  readonly tally = { kills: 0, acknowledged: 0, turnsDone: 0, cuts: 0, rerunsAsked: 0 };
  private readonly home = tempDir('home');
  private readonly work: Awaited<ReturnType<typeof startGatedWork>>;
  private readonly moments: () => number;
  private readonly choices: () => number;
  private sessionId = '';
  private prefix = '';
  private prompts = 0;
  /** What the daemon said it had done, as a test of the log. */
  private promised: ((event: LogEvent) => boolean)[] = [];
  private seen: LogEvent[] = [];

  constructor(work: FaultRun['work'], seed: number) {
    this.work = work;
    this.moments = seeded(seed);
    this.choices = seeded(seed + 1);
  }

  /** A new session that is killed this often, and then left to finish. */
  async session(kills: number): Promise<void> {
    Object.assign(this, { sessionId: '', prefix: `job${this.tally.kills}x`, promised: [], seen: [] });
    for (let kill = 0; kill < kills; kill++) await this.life(1 + Math.floor(this.moments() * MOST_EVENTS_BEFORE_KILL));
    const events = await this.life(Infinity);
    const ends = events.filter((event) => event.kind === 'turn.ended');
    const done = ends.filter(({ outcome }) => outcome === 'done');
    assert.equal(done.length, events.filter(({ kind }) => kind === 'turn.started').length, 'every turn finishes');
    this.tally.turnsDone += done.length;
    this.tally.cuts += ends.filter(({ outcome }) => outcome === 'cut').length;
    this.tally.rerunsAsked += events.filter(
      (event) => event.kind === 'gate.opened' && event.gate.type === 'rerun',
    ).length;
  }

  private async life(eventsBeforeKill: number): Promise<LogEvent[]> {
    const serve = spawnCli(['serve'], { home: this.home });
    await serve.waitFor(/Serving/);
    const client = connectClient(await dial(readListings(this.home)[0], 'fault-run'));
    this.sessionId ||= await this.work.createSession(client);
    const killAtSeq = this.seen.length + eventsBeforeKill;
    const jitterMs = this.moments() * 30;
    let isKilled = false;
    client.subscribe(this.sessionId, this.seen.length, async (events) => {
      this.seen.push(...events);
      if (this.seen.length < killAtSeq) return;
      await sleep(jitterMs);
      isKilled = true;
      serve.child.kill('SIGKILL');
    });
    try {
      while (await this.step(client, eventsBeforeKill === Infinity)) await sleep(10);
      await serve.stop();
    } catch (error) {
      await serve.stop('SIGKILL');
      if (!isKilled) throw error;
      this.tally.kills += 1;
    }
    return this.check();
  }

  private async step(client: Client, mayFinish: boolean): Promise<boolean> {
    const { sessionId } = this;
    const { state, turn, gates } = await client.query('session.status', { sessionId });
    assert.notEqual(turn?.outcome, 'failed', turn?.failure?.message);
    if (gates[0]) {
      const { gateId } = gates[0];
      const type = this.choices() < 0.75 ? 'approve' : 'reject';
      await client.act('gate.decide', { sessionId, gateId, decision: { type } });
      this.promise((event) => event.kind === 'gate.decided' && event.gateId === gateId && event.decision.type === type);
    } else if (turn?.outcome === 'cut') {
      await client.act('turn.resume', { sessionId });
    } else if (state === 'idle') {
      if (mayFinish) return false;
      const text = `${this.prefix}${++this.prompts}n`;
      await client.act('turn.send', { sessionId, text });
      this.promise((event) => event.kind === 'turn.started' && event.text === text);
    }
    return true;
  }

  private promise(holds: (event: LogEvent) => boolean): void {
    this.promised.push(holds);
    this.tally.acknowledged += 1;
  }

  private check(): LogEvent[] {
    const store = openStore(this.home);
    const events = store.log.read(this.sessionId, 0, 1_000_000);
    store.dispose();
    assert.deepEqual(events.slice(0, this.seen.length), this.seen, 'what a client saw is what is stored');
    for (const holds of this.promised)
      assert.equal(events.filter(holds).length, 1, 'an acknowledged action is there once');
    this.work.assertAuthorized(events, this.prefix);
    this.seen = events;
    return events;
  }
}

export async function faultRun({ seed, kills }: { seed: number; kills: number }) {
  const work = await startGatedWork();
  try {
    const run = new FaultRun(work, seed);
    while (run.tally.kills < kills) await run.session(Math.min(KILLS_PER_SESSION, kills - run.tally.kills));
    return { ...run.tally, toolRuns: [...work.runs().values()].reduce((sum, count) => sum + count, 0) };
  } finally {
    await work.close();
  }
}
