import { MemoryLog } from '../../src/core/log/memory-log.ts';
import { SessionIndex } from '../../src/core/session/session-index.ts';
import { chatQueries } from '../../src/core/views/chat/queries.ts';

/** Invented prices, per million tokens. */
export const PRICES = { m: { input: 2, cacheRead: 0.2, output: 10 } };

export const page = (index, params = {}) => chatQueries['transcript.page'].run(index, params);

/** Writes a log as the harness would, with Chat Completions on the wire. */
export class TestLog extends MemoryLog {
  place = {};
  at = 0;

  add(kind, fields = {}) {
    this.at += 100;
    this.append({ kind, at: this.at, ...this.place, ...fields });
    return this;
  }

  blob(value) {
    return this.putBlob(Buffer.from(typeof value === 'string' ? value : JSON.stringify(value)));
  }

  turn(turn, text, branch = 'b0') {
    this.place = { turn, branch, lane: 'main' };
    return this.add('turn.started', { text, by: 'editor' });
  }

  call({ words = [], tools = [], messages = [], status = 200, outcome = 'complete', lane, ...request }) {
    const exchange = `x${this.events.length}`;
    const about = { exchange, ...(lane && { lane }) };
    const frame = (data) => {
      const text = `data: ${JSON.stringify({ id: exchange, model: 'm', ...data })}\n\n`;
      this.add('http.chunks', { ...about, chunks: [{ afterMs: 1, text }] });
    };
    const url = 'http://127.0.0.1/v1/chat/completions';
    const body = this.blob({ model: 'm', stream: true, messages });
    this.add('http.request', { ...about, ...request, method: 'POST', url, headers: [], body });
    this.add('http.response', { ...about, status, headers: [['content-type', 'text/event-stream']] });
    for (const content of words) frame({ choices: [{ index: 0, delta: { content } }] });
    for (const [index, [id, name, args]] of tools.entries()) {
      const call = { index, id, type: 'function', function: { name, arguments: JSON.stringify(args) } };
      frame({ choices: [{ index: 0, delta: { tool_calls: [call] } }] });
    }
    if (status === 200 && outcome === 'complete') {
      const usage = { prompt_tokens: 1000, completion_tokens: 10, prompt_tokens_details: { cached_tokens: 800 } };
      frame({ choices: [{ index: 0, delta: {}, finish_reason: tools.length > 0 ? 'tool_calls' : 'stop' }], usage });
    }
    return this.add('http.end', { ...about, outcome });
  }

  startTool(toolCallId, tool, lane = 'main') {
    return this.add('tool.started', { toolCallId, tool, lane, args: this.blob({}) });
  }

  endTool(toolCallId, tool, result, lane = 'main') {
    return this.add('tool.ended', { toolCallId, tool, lane, outcome: 'ok', result: this.blob(result) });
  }

  end(outcome = 'done') {
    return this.add('turn.ended', { outcome });
  }

  get index() {
    return SessionIndex.of(this, PRICES);
  }
}
