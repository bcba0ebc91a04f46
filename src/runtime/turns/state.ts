import type { SessionConfig } from '../../core/log/config.ts';
import type { BlobRef, LogEvent, StatedWindow } from '../../core/log/events.ts';
import type { Turn } from '../../core/session/turn.ts';
import { TurnIndex } from '../../core/session/turn-index.ts';
import { BUILT_IN_CONFIG } from '../kernel/defaults.ts';

/** Events that change what later turns on their branch start from. */
export type StateChange = LogEvent<
  'thread.opened' | 'files.edited' | 'asset.stored' | 'asset.removed' | 'context.compacted'
>;

/** Who made a change, where a person did. */
export function authorOf(change: StateChange): string | undefined {
  return 'by' in change ? change.by : undefined;
}

/** The little that a session must know of its own log in order to act. It reads no blobs and parses no traffic. */
export class SessionState extends TurnIndex {
  /** A server's agent has settings of its own, which we cannot see. Its turns read nothing from these. */
  override config = BUILT_IN_CONFIG;
  readonly openExchanges = new Map<string, LogEvent<'http.request'>>();
  /** What the log last said of memory, skills, graphs, notices and the window, so that only changes are logged. */
  readonly memory = new Map<string, BlobRef>();
  readonly topologies = new Map<string, string>();
  readonly notices = new Set<string>();
  skills: LogEvent<'skills.offered'>['files'] = [];
  window?: StatedWindow;
  private readonly allChanges: StateChange[] = [];

  configOf(turn: Turn): SessionConfig {
    return turn.config ?? this.config;
  }

  changesOn(branch = this.branches.current): StateChange[] {
    return this.allChanges.filter((change) => this.branches.includes(change, branch));
  }

  /** Where the current branch's graph state is, and the user's edits that are not in it yet. */
  get head(): { opened?: LogEvent<'thread.opened'>; edits: Map<string, BlobRef | null> } {
    const changes = this.changesOn();
    const opened = changes.findLast((change) => change.kind === 'thread.opened');
    const edits = new Map<string, BlobRef | null>();
    for (const change of changes) {
      if (change.kind !== 'files.edited' || change.seq < (opened?.seq ?? 0)) continue;
      for (const { path, content } of change.changes) edits.set(path, content);
    }
    return { opened, edits };
  }

  get assets(): Map<string, LogEvent<'asset.stored'>> {
    const assets = new Map<string, LogEvent<'asset.stored'>>();
    for (const change of this.changesOn()) {
      if (change.kind === 'asset.stored') assets.set(change.path, change);
      else if (change.kind === 'asset.removed') assets.delete(change.path);
    }
    return assets;
  }

  override apply(event: LogEvent): void {
    super.apply(event);
    // oxlint-disable-next-line typescript/switch-exhaustiveness-check -- other kinds belong to other folds
    switch (event.kind) {
      case 'thread.opened':
      case 'files.edited':
      case 'asset.stored':
      case 'asset.removed':
      case 'context.compacted':
        this.allChanges.push(event);
        break;
      case 'http.request':
        this.openExchanges.set(event.exchange, event);
        break;
      case 'http.end':
        this.openExchanges.delete(event.exchange);
        break;
      case 'memory.changed':
        if (event.content) this.memory.set(event.path, event.content);
        else this.memory.delete(event.path);
        break;
      case 'skills.offered':
        this.skills = event.files;
        break;
      case 'window.stated':
        this.window = event.window;
        break;
      case 'graph.topology':
        this.topologies.set(event.agent, JSON.stringify(event.topology));
        break;
      case 'notice':
        this.notices.add(event.message);
        break;
    }
  }
}
