import type { Script } from '../../fixtures/scripted-model/index.ts';
import { call, delegate, write } from './session-rig.ts';

/** "Write PATH" makes the gated call, and every turn ends by repeating what its tools returned. */
export const gatedScript: Script = ({ prompt, step, results }) => {
  if (step > 0) return `Results: ${results.map(({ text }) => text).join(' | ')}`;
  if (prompt.startsWith('Write ')) return { toolCalls: [write(prompt.slice('Write '.length), 'A first draft.')] };
  if (prompt === 'Delegate') return { toolCalls: [delegate('Write /left.md'), delegate('Write /right.md')] };
  if (prompt === 'Search') return { toolCalls: [call('search_papers', { query: 'tides' })] };
  if (prompt === 'List') return { toolCalls: [call('ls', { path: '/' })] };
  return { toolCalls: [call('ask_user', { question: 'How long should it be?', choices: ['A page', 'A chapter'] })] };
};
