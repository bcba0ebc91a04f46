/** A scripted run of the real harness with something of everything that the panels show. All its words are made up. */
import { join } from 'node:path';
import type { Reply, RequestView } from '../../fixtures/scripted-model/index.ts';
import { installDir } from '../../src/runtime/paths.ts';
import { call, delegate, type SessionRig, startRig, write } from './session-rig.ts';

export const PROMPT = 'Compare the two tide tables and write up the difference.';
const MODEL = 'gpt-5-mini';
const NOTES = 'High water comes fifty minutes later each day, and the range swells after a new moon. '.repeat(40);

const plan = call('write_todos', { todos: [{ content: 'Read both tables', status: 'in_progress' }] });

const MAIN: Reply[] = [
  {
    reasoning: 'There is a skill for comparisons, so I will read it first.',
    toolCalls: [plan, call('read_file', { file_path: '/skills/compare-results/SKILL.md' })],
  },
  {
    text: 'I will have each table read separately.',
    toolCalls: [delegate('Study the north harbour table'), delegate('Study the south harbour table')],
  },
  {
    toolCalls: [
      call('edit_file', { file_path: '/north.md', old_string: 'High water', new_string: 'Flood', replace_all: true }),
    ],
  },
  { toolCalls: [call('generate_image', { prompt: 'Two harbours at dawn' }), call('glob', { pattern: '*.md' })] },
  { toolCalls: [call('grep', { pattern: 'moon' })] },
  { text: 'The **south** harbour lags the north one by $\\Delta t = 25$ minutes.' },
];

function sampleScript({ prompt, step, tools }: RequestView): Reply {
  if (tools.length === 0) return { text: 'Two tide tables were compared: the south lags by 25 minutes.' };
  const harbour = /^Study the (\w+)/.exec(prompt)?.[1];
  if (harbour) {
    const steps = [
      { toolCalls: [call('ls', { path: '/' })] },
      { toolCalls: [write(`/${harbour}.md`, NOTES)] },
      { text: `The ${harbour} harbour has two tides a day.` },
    ];
    return { ...steps[step], pace: 2 };
  }
  return prompt === PROMPT ? { ...MAIN[step], pace: 2 } : { text: `About "${prompt}": it follows the moon.` };
}

export function startSampleRig(script: (request: RequestView) => Reply = sampleScript): Promise<SessionRig> {
  return startRig({
    script,
    connection: { model: MODEL },
    builtInFolder: join(installDir(), 'media'),
    config: { instructions: 'Answer in plain words.', policy: { edit_file: 'ask', grep: 'ask', glob: 'deny' } },
  });
}

/** One turn with two parallel subagents, a skill, an image, and a tool call in each state of authorization. */
export async function runFirstTurn(rig: SessionRig): Promise<void> {
  await rig.send(PROMPT);
  await rig.decide({
    type: 'edit',
    args: { file_path: '/north.md', old_string: 'High water', new_string: 'High tide', replace_all: true },
  });
  await rig.decide({ type: 'approve' });
  await rig.decide({ type: 'reject', reason: 'No need to search.' });
}

/** That turn, then one that is rewound, a compaction, and a last turn. */
export async function runSample(): Promise<SessionRig> {
  const rig = await startSampleRig();
  await runFirstTurn(rig);
  await rig.send('Why is that?');
  await rig.settle('turn.rewind', { turn: rig.events('turn.started')[1].turn, text: 'What causes the lag?' });
  await rig.settle('session.compact');
  await rig.send('And at the equinox?');
  return rig;
}
