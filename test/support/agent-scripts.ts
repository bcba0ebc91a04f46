import type { Reply, Script } from '../../fixtures/scripted-model/index.ts';
import { call } from './session-rig.ts';

type ToolCall = ReturnType<typeof call>;

const STATUSES = { ' ': 'pending', '>': 'in_progress', x: 'completed' };

/** For each prompt, the tool calls of each step. After its last step the model says that it is done. */
export function byPrompt(steps: Record<string, (ToolCall[] | Reply)[]>): Script {
  return ({ prompt, step }) => {
    const reply = steps[prompt]?.[step] ?? 'Done.';
    return Array.isArray(reply) ? { toolCalls: reply } : reply;
  };
}

/** Each item starts with its status: a space, `>` or `x`. */
export function todos(...items: string[]) {
  return { todos: items.map((item) => ({ content: item.slice(1), status: STATUSES[item[0] as 'x'] })) };
}

export const plan = (...items: string[]) => call('write_todos', todos(...items));
export const read = (path: string) => call('read_file', { file_path: path });

export function skillText(name: string, words = 200): string {
  return `---\nname: ${name}\ndescription: Use it for ${name}.\n---\n${'word '.repeat(words)}`;
}
