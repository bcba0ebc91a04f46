/** The waterfall's bars. They lie on the session's own clock, which stands still while nothing is at work. */
import { workOf } from '../../answers/time/clock.ts';
import {
  exchangeStretches,
  gateStretches,
  latestAt,
  type Stretch,
  toolStretches,
} from '../../answers/time/stretches.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { type Entry, entriesOf } from './entries.ts';
import type { Bar } from './views.ts';

const SHORTEST_IDLE_MS = 1000;

export function barOf(index: SessionIndex, entry: Entry): Bar {
  const { clock } = workOf(index);
  const stretches = stretchesOf(index, entry);
  const at = atOf(index, entry);
  const since = { from: atOf(index, entriesOf(index).all[entry.position - 1] ?? entry), to: at };
  const idleMs = since.to - since.from - clock.during(since);
  return {
    fromMs: clock.read(stretches[0]?.from ?? at),
    // The clock does not run for other HTTP, which has taken its time all the same.
    parts: stretches.map((each) => ({
      kind: each.kind,
      ms: each.kind === 'other' ? each.to - each.from : clock.during(each),
    })),
    inferred: stretches.some(({ inferred }) => inferred) || undefined,
    isSubagent: (entry.type === 'tool' && entry.tool.subLane !== undefined) || undefined,
    runningAt: stretches.at(-1)?.running ? latestAt(index) : undefined,
    idleMs: idleMs >= SHORTEST_IDLE_MS ? idleMs : undefined,
  };
}

function stretchesOf(index: SessionIndex, entry: Entry): Stretch[] {
  switch (entry.type) {
    case 'exchange':
      return exchangeStretches(index, entry.exchange);
    case 'tool':
      return toolStretches(index, entry.tool);
    case 'event': {
      const gate = entry.event.kind === 'gate.opened' && index.gates.get(entry.event.gateId);
      return gate ? gateStretches(index, gate) : [];
    }
    case 'lane':
      return [];
  }
}

/** A request that the debugger held counts from when it was let go. */
function atOf(index: SessionIndex, entry: Entry): number {
  return entry.type === 'exchange' ? entry.exchange.at : (index.events[entry.seq - 1]?.at ?? 0);
}
