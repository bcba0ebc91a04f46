/** Gates as a terminal shows them, and the short replies that decide them. */
import type { Decision, Gate, JsonObject } from '../../../core/log/events.ts';
import { messageOf, UserError } from '../../../core/log/user-error.ts';
import { formatUsd } from '../../../core/text/format.ts';
import type { WaitingGate } from '../../../core/views/status/queries.ts';

export function describeGate({ gate, laneName }: WaitingGate): string {
  const who = laneName === 'main' ? 'The agent' : `The ${laneName} subagent`;
  switch (gate.type) {
    case 'approval':
      return `${who} asks to run ${gate.tool}${gate.why ? `: ${gate.why}` : ''}\n${JSON.stringify(gate.args, null, 2)}`;
    case 'rerun':
      return `${gate.tool} may have run before the daemon stopped. Run it again?\n${JSON.stringify(gate.args, null, 2)}`;
    case 'question':
      return [`${who} asks: ${gate.question}`, ...gate.choices.map((choice, at) => `  ${at + 1}. ${choice}`)].join(
        '\n',
      );
    case 'interrupt':
      return gate.before
        ? `The graph stopped before ${gate.before.join(', ')}. Go on?`
        : `The graph waits for a value:\n${JSON.stringify(gate.value, null, 2)}`;
    case 'limit':
      return gate.limit === 'steps'
        ? `The turn has taken ${gate.reached} steps, and the limit is ${gate.allowed}. Go on?`
        : `The turn has spent ${formatUsd(gate.reached)}, and the limit is ${formatUsd(gate.allowed)}. Go on?`;
  }
}

export function gateHint(gate: Gate): string {
  switch (gate.type) {
    case 'approval':
      return `${gate.tool}? y approve · a allow for this session · n [reason] · e {json} edit`;
    case 'rerun':
      return `${gate.tool} again? y run it · n [reason]`;
    case 'question':
      return `${gate.choices.length > 0 ? 'Type a number, or an answer of your own' : 'Type your answer'} · /decline [reason]`;
    case 'interrupt':
      return gate.before ? 'y go on' : 'Type text, or any JSON';
    case 'limit':
      return 'y go on · n stop';
  }
}

/** Undefined for a line that is no reply to this gate. */
export function readDecision(gate: Gate, line: string): Decision | undefined {
  if (gate.type === 'question') {
    return { type: 'answer', text: (/^\d+$/.test(line) && gate.choices[Number(line) - 1]) || line };
  }
  if (gate.type === 'interrupt' && !gate.before) return { type: 'answer', text: line };
  const [, word = '', rest = ''] = /^(\S+)\s*(.*)$/s.exec(line) ?? [];
  if (/^(y|yes)$/i.test(line)) return { type: 'approve' };
  if (/^(n|no)$/i.test(word)) return rest ? { type: 'reject', reason: rest } : { type: 'reject' };
  if (gate.type !== 'approval') return undefined;
  if (/^(a|allow)$/i.test(line)) return { type: 'approve', forSession: true };
  const isEdit = /^(e|edit)$/i.test(word) && rest.startsWith('{');
  return isEdit ? { type: 'edit', args: { ...gate.args, ...parseObject(rest) } } : undefined;
}

function parseObject(text: string): JsonObject {
  try {
    return JSON.parse(text) as JsonObject;
  } catch (error) {
    throw new UserError('invalid', `The edit is not JSON: ${messageOf(error)}`);
  }
}
