/** Explains an event that has a row to itself. A new kind of event does not compile until it is explained here. */
import { totalsOf } from '../../accounting/bill/cost.ts';
import { countTokens } from '../../accounting/tokens/count.ts';
import { describeWindow } from '../../accounting/window.ts';
import type { BlobRef, LogEvent } from '../../log/events.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { formatBytes, formatCount, oneLine, plural } from '../../text/format.ts';
import { whoDid } from '../../text/who.ts';
import { hookOf, labelOf } from '../graph/fold.ts';
import { explainGate } from './tools.ts';
import type { Explanation } from './views.ts';
import { billOf, callLink, explanation, link, listOf, quote, sentences } from './wording.ts';

const SOURCES = {
  live: 'The log begins here. It is of our own harness, which calls a model and runs its tools.',
  replay: 'This is the log of a replay: the harness really runs, and a recording answers its requests.',
  capture: "This session is another program's traffic, seen through the proxy. Tool calls are rebuilt from it.",
  import: 'This session was read from a file. Nothing runs, and nothing is spent.',
  log: "This session is read from a coding agent's own log, which leaves out the system prompt and tool schemas.",
  server: "This is the log of a graph on a LangGraph server. Its model calls are rebuilt from the graph's stream.",
};

const OUTCOMES = {
  done: 'The turn is done: the graph reached its end.',
  failed: 'The turn failed.',
  cancelled: 'The turn was stopped before it was done.',
  cut: 'The turn was cut off, because the process that ran it ended.',
};

export const HOOKS: Record<string, string> = {
  before_agent: 'before the loop begins',
  before_model: 'before each model call',
  after_model: 'after each model call',
  after_agent: 'after the loop ends',
};

export function explainEvent(index: SessionIndex, event: LogEvent): Explanation {
  const who = whoDid('', ('by' in event && event.by) || 'a client');
  switch (event.kind) {
    case 'session.created':
      return explanation('harnesses', [
        sentences(SOURCES[event.source], event.origin && `It came from ${quote(event.origin)}.`),
        event.scripted && "The model's words were scripted in advance. No real model was asked.",
        'A session is a log that only grows. Every panel is worked out from it.',
      ]);
    case 'session.configured': {
      const parts = Object.entries(event.config.parts).flatMap(([part, isOn]) => (isOn ? [part] : []));
      return explanation('middleware', [
        `The settings were changed ${who}. ${parts.length > 0 ? `These parts are on: ${listOf(parts)}.` : 'Every part is off.'}`,
        'A part that is on adds its tools or its block of the system prompt to each request, from the next turn.',
      ]);
    }
    case 'prompt.queued':
      return explanation('harnesses', [
        `${quote(event.typed ?? event.text)} was queued ${who}. A session runs one turn at a time, and the model sees nothing of a prompt until its turn begins.`,
      ]);
    case 'prompt.withdrawn':
      return explanation('harnesses', [`A queued prompt was taken back ${who}. The model never saw it.`]);
    case 'turn.started':
    case 'turn.ended':
      return explainTurn(index, event);
    case 'turn.paused':
      return explanation('gates', [
        `The graph has stopped, with ${plural(event.gateIds.length, 'gate')} open. Its state is checkpointed, and a decision moves it again.`,
      ]);
    case 'turn.resumed':
      return explanation('memory', [
        `The turn was resumed ${who}. It goes on from its last checkpoint, so finished steps are not paid for again.`,
      ]);
    case 'gate.opened':
    case 'gate.decided': {
      const record = index.gates.get(event.gateId);
      return record ? explainGate(index, record, event.seq) : explainStray(event);
    }
    case 'branch.created':
      return explanation('memory', [
        `This is a rewind, made ${who}: branch ${event.branch} shares the events of ${event.parent} before event ${formatCount(event.forkSeq)}.`,
        'Messages, files and plan go back together, since one checkpoint holds them all. Long-term memory does not go back, and the old branch is kept.',
      ]);
    case 'branch.selected':
      return explanation('memory', [`Branch ${event.branch} was made the current one ${who}. No branch was changed.`]);
    case 'thread.opened':
      return explanation('memory', [
        `The graph's state goes on in the checkpointer's thread ${quote(event.thread)}, which starts ${event.from ? 'as a copy of the one before' : 'afresh'}.`,
        'A checkpointer saves one conversation after each step. That is what makes a pause, a resume or a rewind possible.',
      ]);
    case 'lane.opened':
      return explanation('subagents', [`The subagent ${oneLine(event.name)} began, in a context window of its own.`]);
    case 'graph.topology': {
      const { nodes, tools } = event.topology;
      const hooks = nodes.filter(hookOf);
      return explanation('middleware', [
        `This is the compiled graph of ${oneLine(event.agent)}, with ${plural(nodes.length, 'node')} and ${plural(tools.length, 'tool')}.`,
        hooks.length > 0 && `Hooks of middleware make up ${hooks.length} of the nodes: ${listOf(hooks.map(labelOf))}.`,
      ]);
    }
    case 'graph.task':
      return explainNode(
        event.node,
        `The node ${oneLine(event.node)} ${event.error ? `failed with ${quote(event.error)}` : event.phase === 'start' ? 'began' : 'ended'}.`,
      );
    case 'graph.update':
      return explainNode(
        event.node,
        `The node ${oneLine(event.node)} wrote ${listOf(event.keys) || 'nothing'} to the graph's state, which is how nodes pass things on.`,
      );
    case 'graph.said':
      return explainNode(
        event.node,
        `The node ${oneLine(event.node)} wrote ${quote(index.readText(event.text))} as the assistant. Its code did that, with no model call in the stream.`,
      );
    case 'graph.state':
      return explanation('memory', [
        `This is the graph's state after a run, less its messages: ${formatBytes(event.values.sizeBytes)} of JSON. The thread's next run starts from it.`,
      ]);
    case 'run.started':
      return explanation(event.gateIds.length > 0 ? 'gates' : 'harnesses', [
        `The server began run ${quote(event.runId)}${event.gateIds.length > 0 ? `, with ${plural(event.gateIds.length, 'decision')} to resume from` : ''}. A run lasts until the graph ends or is interrupted.`,
      ]);
    case 'run.ended':
      return explanation('memory', [
        `The server's run ended${event.checkpoint ? ` at checkpoint ${quote(event.checkpoint)}` : ''}. The thread's state stays on the server.`,
      ]);
    case 'files.edited':
      return explanation('files', [
        `${listOf(event.changes.map(({ path }) => path))} changed by hand, ${who}. The edit enters the graph's state when the next turn begins.`,
        'The model is not sent a file because it changed. It has to read it.',
      ]);
    case 'asset.stored':
      return explanation('files', [
        `${quote(event.path)} was stored: ${formatBytes(event.content.sizeBytes)} of ${oneLine(event.mimeType)}. Binaries are kept outside the graph's state, or every checkpoint would hold them.`,
      ]);
    case 'asset.removed':
      return explanation('files', [`The binary ${quote(event.path)} was removed ${who}.`]);
    case 'memory.changed':
      return explanation('memory', [
        event.found
          ? `${quote(event.path)} was ${event.content ? 'already in' : 'gone from'} long-term memory when the turn began.`
          : `${quote(event.path)} was ${event.content ? 'written to' : 'deleted from'} long-term memory ${event.by ? who : 'by the agent'}.`,
        'Memory is a store apart from the checkpoints, so a rewind leaves it alone. It is read into the system prompt at the start of a turn.',
      ]);
    case 'skills.offered': {
      const skills = event.files.flatMap(({ path }) => /([^/]+)\/SKILL\.md$/.exec(path)?.[1] ?? []);
      return explanation('skills', [
        `The agent has ${plural(skills.length, 'skill')} on offer${skills.length > 0 ? `: ${listOf(skills)}` : ''}.`,
        "A request holds only each skill's name, description and path. The instructions cost nothing until the model reads the file.",
      ]);
    }
    case 'context.compacted': {
      const size = (blob: BlobRef) => `about ${formatCount(countTokens(index.readText(blob)))}`;
      const sizes = event.given
        ? `The summarizer was given ${size(event.given)} tokens, and the summary is ${size(event.summary)}.`
        : `The summary is ${size(event.summary)} tokens.`;
      return explanation('middleware', [
        `${event.by ? `On a request made ${who}, a` : 'A'} summary replaced ${plural(event.replacedMessages, 'older message')}, with ${formatCount(event.keptMessages)} kept word for word. ${sizes}`,
        sentences(
          'From here on, the model is not sent what the summary left out. This is one way in which agents forget.',
          event.archivePath && `It can still read the old messages in ${quote(event.archivePath)}.`,
        ),
      ]);
    }
    case 'browser.result':
      return explanation('tools', [
        `The browser ${event.outcome === 'ok' ? 'carried out' : 'failed at'} ${oneLine(event.tool)}${event.page ? ` on ${quote(event.page.url)}` : ''}. The tool answered with ${formatBytes(event.text.sizeBytes)} of text${event.image ? ' and a screenshot' : ''}, which is all that the model learns of the page from it.`,
      ]);
    case 'browser.still':
      return explanation('tools', [
        `This picture of the page (${formatBytes(event.picture.sizeBytes)}) is kept for the Browser panel. The model is not sent it, so it costs no tokens.`,
      ]);
    case 'browser.input':
      return explanation('tools', [
        `A person used the agent's browser. The agent cannot see that happen, so it is told in words: ${quote(event.text)}.`,
      ]);
    case 'window.stated':
      return explanation('harnesses', [
        `The model's window is ${describeWindow(event.window)}. A request and its answer must fit in it together, so the harness compacts the conversation before it is full.`,
      ]);
    case 'debug.paused':
      return explanation('harnesses', [
        `The debugger held this call's ${event.side}: ${quote(event.reason)}. To the program, the model was only slow.`,
      ]);
    case 'debug.resumed':
      return explanation('harnesses', ['The debugger let the call go on. The time that it was held is not counted.']);
    case 'debug.edited':
      return explanation('harnesses', [
        `A person changed this call's ${event.side} in the debugger. The log keeps both versions.`,
      ]);
    case 'notice':
      return explanation('harnesses', [
        `This ${event.level === 'warning' ? 'warning' : 'note'} is for you, and is not part of the conversation: ${quote(event.message)}.`,
      ]);
    case 'gap':
      return explanation('harnesses', [
        `The X-ray failed to record something here: ${quote(event.message)}. That does not stop the agent, but totals may be too low.`,
      ]);
    case 'http.request':
    case 'http.response':
    case 'http.chunks':
    case 'http.end':
    case 'model.called':
    case 'model.streamed':
    case 'model.ended':
    case 'tool.ruled':
    case 'tool.started':
    case 'tool.ended':
      return explainStray(event);
    default:
      return explanation('harnesses', [
        `This version does not know events of the kind ${quote((event satisfies never as LogEvent).kind)}. It keeps them, and the Log view shows this one's fields.`,
      ]);
  }
}

function explainStray({ kind }: LogEvent): Explanation {
  return explanation('harnesses', [`This ${kind} event belongs to something whose beginning is not in the log.`]);
}

function explainTurn(index: SessionIndex, event: LogEvent<'turn.started' | 'turn.ended'>): Explanation {
  const turn = index.turns.get(event.turn ?? `seq-${event.seq}`);
  const work = turn && `The turn ${turn.end ? 'took' : 'has so far taken'} ${billOf(totalsOf(index, turn.calls))}.`;
  const [first, last] = [turn?.calls[0], turn?.calls.at(-1)];
  if (event.kind === 'turn.ended') {
    return explanation(
      'harnesses',
      [sentences(OUTCOMES[event.outcome], event.failure && oneLine(event.failure.message)), work],
      [turn && link('Its prompt', { seq: turn.seq }), last && callLink(last, 'its last')],
    );
  }
  return explanation(
    'harnesses',
    [
      sentences(
        `A turn began with ${quote(event.text)}.`,
        event.typed && `That was expanded from the command ${quote(event.typed)}.`,
        'A harness calls the model, runs the tools that it asks for and calls it again, until it asks for none.',
      ),
      work,
    ],
    [first && callLink(first, 'its first'), turn?.end && link('Its end', { seq: turn.end.seq })],
  );
}

function explainNode(node: string, happened: string): Explanation {
  const when = HOOKS[hookOf(node) ?? ''];
  if (when) {
    return explanation('middleware', [happened, `It is a hook of the ${labelOf(node)} middleware, and runs ${when}.`]);
  }
  return explanation(node === 'tools' ? 'tools' : 'harnesses', [
    happened,
    'A node is one step of the graph: it reads the state, does its work and returns a change to the state.',
  ]);
}
