/** The row of an event that stands alone. A kind that this version does not know still gets one. */
import { describeWindow } from '../../accounting/window.ts';
import type { Gate, LogEvent } from '../../log/events.ts';
import { DECIDED } from '../../session/authorization.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { oneLine } from '../../text/format.ts';
import { whoDid } from '../../text/who.ts';
import { interruptInWords } from './in-words.ts';
import { bodySection, factsOf, jsonSection, textSection } from './sections.ts';
import type { Content, RowKind, Summary } from './views.ts';

const KINDS: Partial<Record<LogEvent['kind'], RowKind>> = {
  'turn.started': 'user',
  'gate.opened': 'gate',
  'gate.decided': 'gate',
  'context.compacted': 'compaction',
  'memory.changed': 'memory',
  'files.edited': 'file',
  'asset.stored': 'file',
  'asset.removed': 'file',
  notice: 'notice',
  gap: 'notice',
  'graph.topology': 'graph',
  'graph.task': 'graph',
  'graph.update': 'graph',
  'graph.said': 'notice',
  'graph.state': 'graph',
  'run.started': 'graph',
  'run.ended': 'graph',
  'lane.opened': 'graph',
  'thread.opened': 'graph',
  'window.stated': 'graph',
  'turn.paused': 'graph',
  'skills.offered': 'graph',
  'browser.input': 'user',
  'browser.result': 'graph',
  'browser.still': 'graph',
};

const SOURCES = {
  live: 'started',
  replay: 'replay of',
  capture: 'capture of',
  import: 'opened from',
  server: 'attached to',
  log: 'read from',
};

export function kindOfEvent(event: LogEvent): RowKind {
  if (event.kind === 'memory.changed' && event.found) return 'graph';
  return (Object.hasOwn(KINDS, event.kind) && KINDS[event.kind]) || 'session';
}

export function gateGist(gate: Gate): string {
  if (gate.type === 'question') return oneLine(gate.question);
  if (gate.type === 'interrupt' && gate.before) return oneLine(`stopped before ${gate.before.join(', ')}`);
  if (gate.type === 'interrupt') return oneLine(interruptInWords(gate.value ?? null).text || 'an interrupt');
  if (gate.type === 'limit') return `reached the turn's limit on ${gate.limit}`;
  return oneLine(gate.type === 'rerun' ? `may ${gate.tool} run again?` : `may ${gate.tool} run?`);
}

const row = (label: string, text = '', more?: Partial<Summary>): Summary => ({ label, text: oneLine(text), ...more });

export function summarizeEvent(index: SessionIndex, event: LogEvent): Summary {
  switch (event.kind) {
    case 'session.created':
      return row(
        'session',
        `${SOURCES[event.source] ?? ''} ${event.origin ?? (event.source === 'live' ? '' : 'a recording')}`,
      );
    case 'session.configured':
      return row('settings', whoDid('changed', event.by), { icon: 'settings' });
    case 'prompt.queued':
      return row('queued', event.text, { icon: 'list-ordered' });
    case 'prompt.withdrawn':
      return row('withdrawn', `a queued prompt, ${whoDid('', event.by)}`, { icon: 'discard' });
    case 'turn.started':
      return row('user', event.typed ?? event.text);
    case 'turn.resumed':
      return row('turn', whoDid('resumed', event.by), { icon: 'debug-continue' });
    case 'turn.ended':
      return summarizeEnd(index, event);
    case 'branch.created':
      return row('rewind', `branch ${event.branch} leaves ${event.parent}`, { icon: 'git-branch' });
    case 'branch.selected':
      return row('branch', `switched to ${event.branch}`, { icon: 'git-branch' });
    case 'gate.opened': {
      const record = index.gates.get(event.gateId);
      const open = { text: record?.lapsed ? 'lapsed' : 'waiting', tone: 'warning' } as const;
      const label = event.gate.type === 'question' ? 'question' : 'gate';
      return row(label, gateGist(event.gate), { mark: record?.decided ? undefined : open });
    }
    case 'gate.decided': {
      const gate = index.gates.get(event.gateId);
      const about = gate && 'tool' in gate.gate ? `${gate.gate.tool}, ` : '';
      return row(DECIDED[event.decision.type], about + whoDid('', event.by), {
        icon: event.decision.type === 'reject' ? 'circle-slash' : 'pass',
        figure: gate && { unit: 'ms', amount: event.at - gate.at },
      });
    }
    case 'context.compacted':
      return row('compaction', `${event.replacedMessages} messages summarized, ${event.keptMessages} kept`);
    case 'memory.changed':
      return row('memory', `${event.path} ${event.found ? 'found' : event.content ? 'written' : 'deleted'}`);
    case 'files.edited':
      return row('edit', `${event.changes.map(({ path }) => path).join(', ')}, ${whoDid('', event.by)}`);
    case 'asset.stored':
      return row('stored', event.path, { figure: { unit: 'bytes', amount: event.content.sizeBytes } });
    case 'asset.removed':
      return row('removed', event.path);
    case 'notice':
      return row('notice', event.message, { icon: event.level === 'warning' ? 'warning' : 'info' });
    case 'window.stated':
      return row('window', describeWindow(event.window));
    case 'gap':
      return row('gap', event.message, { icon: 'debug-disconnect', mark: { text: 'events missing', tone: 'error' } });
    case 'graph.topology':
      return row('graph', `${event.agent}: ${event.topology.nodes.length} nodes, ${event.topology.tools.length} tools`);
    case 'graph.task':
      return row(`node ${event.phase}`, event.node, event.error ? { mark: { text: 'failed', tone: 'error' } } : {});
    case 'graph.update':
      return row('update', `${event.node} wrote ${event.keys.join(', ') || 'nothing'}`);
    case 'graph.said':
      return row(oneLine(event.node), index.readText(event.text), { icon: 'comment' });
    case 'graph.state':
      return row('state', index.readText(event.values));
    case 'run.started':
      return row('run', event.runId);
    case 'run.ended':
      return row('run end', event.checkpoint);
    case 'skills.offered':
      return row('skills', `${event.files.length} files on offer`);
    case 'browser.input':
      return row('browser', `the user ${event.text}`, { icon: 'globe' });
    case 'browser.result':
      return row('browser', `${event.tool} answered`, { figure: { unit: 'ms', amount: event.durationMs } });
    case 'browser.still':
      return row('still', 'for the Browser panel', { figure: { unit: 'bytes', amount: event.picture.sizeBytes } });
    default:
      return row(oneLine(event.kind));
  }
}

function summarizeEnd(index: SessionIndex, event: LogEvent<'turn.ended'>): Summary {
  const turn = index.turns.get(event.turn ?? '');
  const figure = turn && ({ unit: 'ms', amount: event.at - turn.at } as const);
  if (event.outcome === 'done') return row('turn', 'done', { icon: 'check', figure });
  const mark = { text: event.outcome, tone: event.outcome === 'failed' ? 'error' : 'warning' } as const;
  return row('turn', event.failure?.message, { icon: 'debug-stop', figure, mark });
}

export function eventContent(index: SessionIndex, event: LogEvent): Content {
  const by = 'by' in event ? event.by : undefined;
  const content = (sections: Content['sections'], facts = {}) => ({ facts: factsOf({ ...facts, By: by }), sections });
  switch (event.kind) {
    case 'turn.started':
      return content([...textSection('Typed', event.typed), ...textSection('Prompt', event.text)], {
        Connection: event.connection?.name,
      });
    case 'prompt.queued':
      return content(textSection('Prompt', event.text));
    case 'turn.ended':
      return content(
        [...textSection('Failure', event.failure?.message), ...textSection('Detail', event.failure?.detail)],
        {
          Outcome: event.outcome,
        },
      );
    case 'gate.opened':
      return content(jsonSection('Waits for', event.gate));
    case 'gate.decided':
      return content(jsonSection('Decision', event.decision));
    case 'context.compacted': {
      const sections = [
        ...textSection('What was kept: the summary', index.readText(event.summary), 'markdown'),
        ...(event.given ? bodySection('What the summarizer was given', index.readText(event.given)) : []),
      ];
      return content(sections, {
        'Messages replaced': `${event.replacedMessages}`,
        'Kept as they were': `${event.keptMessages}`,
        'Archived in': event.archivePath,
      });
    }
    case 'memory.changed':
      return content(textSection(event.path, event.content ? index.readText(event.content) : 'Deleted.'));
    case 'files.edited':
      return content(
        event.changes.flatMap((change) =>
          textSection(change.path, change.content ? index.readText(change.content) : 'Deleted.'),
        ),
      );
    case 'graph.update':
      return content(bodySection('Update', index.readText(event.update)), { Node: event.node });
    case 'graph.said':
      return content(textSection('Written with no model', index.readText(event.text), 'markdown'), {
        Node: event.node,
      });
    case 'graph.state':
      return content(bodySection('State', index.readText(event.values)));
    case 'notice':
    case 'gap':
      return content(textSection('Message', event.message));
    default: {
      const { seq, at, kind, branch, turn, lane, ...fields } = event;
      return content(jsonSection(kind, fields));
    }
  }
}
