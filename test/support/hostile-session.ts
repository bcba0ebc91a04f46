/** A real session in which every field that a model, a paper or a prompt controls holds markup, links and escapes. */
import assert from 'node:assert/strict';
import type { Locator } from 'playwright-core';
import { startPaperServer } from '../../fixtures/paper-server/index.ts';
import type { RequestView } from '../../fixtures/scripted-model/index.ts';
import { encodeRecording } from '../../src/export/recording.ts';
import { call, delegate, startRig, write } from './session-rig.ts';

export const ESCAPES = ['\u001b]0;', '\u0007', '\u001b[2J', '\u009b'];
const HOSTILE =
  '=1+1 <img src=owned onerror="document.body.dataset.owned=1"><b class=owned>b</b> ' +
  '[run](command:owned) ![p](http://127.0.0.1:9/owned.png) \u001b]0;t\u0007\u001b[2J\u009b1m';

const PAPER = {
  id: '0000.00009',
  title: `Sample ${HOSTILE}`,
  authors: [HOSTILE],
  published: '2031-02-14',
  abstract: HOSTILE,
  sections: [{ heading: HOSTILE, blocks: [HOSTILE] }],
};

const STEPS = [
  [
    call('write_todos', { todos: [{ content: HOSTILE, status: 'in_progress' }] }),
    write('/<b class=owned>=1.md', `# ${HOSTILE}\n\n${HOSTILE}`),
    write('/memories/AGENTS.md', HOSTILE),
    write('/skills/sample/SKILL.md', `---\nname: sample\ndescription: ${JSON.stringify(HOSTILE)}\n---\n${HOSTILE}`),
    call(HOSTILE, { [HOSTILE]: HOSTILE }, HOSTILE),
  ],
  [call('search_papers', { query: 'Sample' }), call('fetch_paper', { id: PAPER.id }), delegate(`Part ${HOSTILE}`)],
  [call('ask_user', { question: HOSTILE, choices: [HOSTILE, 'Other'] })],
];

function script({ prompt, step }: RequestView) {
  if (prompt.startsWith('Fail')) return { status: 400, error: HOSTILE };
  return { text: HOSTILE, reasoning: HOSTILE, toolCalls: prompt.startsWith('Part') ? undefined : STEPS[step] };
}

export async function hostileRecording(): Promise<Uint8Array> {
  const papers = await startPaperServer([PAPER]);
  const rig = await startRig({ script, config: { services: papers.services, instructions: HOSTILE, model: HOSTILE } });
  try {
    await rig.send(HOSTILE);
    await rig.decide({ type: 'answer', text: HOSTILE });
    await rig.send(`Fail ${HOSTILE}`);
    const { events, readBlob } = rig.recording();
    return encodeRecording({ title: HOSTILE, events, readBlob });
  } finally {
    await Promise.all([rig.close(), papers.close()]);
  }
}

/** How that text starts on screen, where it stays text. */
export const MARKUP = '<img src=owned';

export async function assertOnlyText(view: Locator): Promise<void> {
  const made = view.locator('.owned, [src*="owned"], [href*="owned"], [data-href*="owned"], [onerror]');
  assert.equal(await made.count(), 0);
  assert.equal(await view.getAttribute('data-owned'), null);
}
