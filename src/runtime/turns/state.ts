import type { SessionConfig } from '../../core/log/config.ts';
import type { BlobRef, LogEvent, StatedWindow } from '../../core/log/events.ts';
import type { Turn } from '../../core/session/turn.ts';
import { TurnIndex } from '../../core/session/turn-index.ts';
import { BUILT_IN_CONFIG } from '../kernel/defaults.ts';

/** Events that change what later turns on their branch start from. */
export type Mark = LogEvent<'thread.opened' | 'files.edited' | 'asset.stored' | 'asset.removed' | 'context.compacted'>;

/** Who made a mark, where a person did. */
export function authorOf(mark: Mark): string | undefined {
  return 'by' in mark ? mark.by : undefined;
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
  private readonly allMarks: Mark[] = [];

  configOf(turn: Turn): SessionConfig {
    return turn.config ?? this.config;
  }

  marksOn(branch = this.branches.current): Mark[] {
    return this.allMarks.filter((mark) => this.branches.includes(mark, branch));
  }

  /** Where the current branch's graph state is, and the user's edits that are not in it yet. */
  get head(): { opened?: LogEvent<'thread.opened'>; edits: Map<string, BlobRef | null> } {
    const marks = this.marksOn();
    const opened = marks.findLast((mark) => mark.kind === 'thread.opened');
    const edits = new Map<string, BlobRef | null>();
    for (const mark of marks) {
      if (mark.kind !== 'files.edited' || mark.seq < (opened?.seq ?? 0)) continue;
      for (const { path, content } of mark.changes) edits.set(path, content);
    }
    return { opened, edits };
  }

  get assets(): Map<string, LogEvent<'asset.stored'>> {
    const assets = new Map<string, LogEvent<'asset.stored'>>();
    for (const mark of this.marksOn()) {
      if (mark.kind === 'asset.stored') assets.set(mark.path, mark);
      else if (mark.kind === 'asset.removed') assets.delete(mark.path);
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
        this.allMarks.push(event);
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
