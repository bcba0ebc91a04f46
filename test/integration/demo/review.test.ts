import assert from 'node:assert/strict';
import { demo } from '../../../fixtures/demo-source/demos/review.ts';
import { RIGHT_CLAIM, WRONG_CLAIM } from '../../../fixtures/demo-source/review/draft.ts';
import { gatherExchanges } from '../../../src/core/log/recorded.ts';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { bundled } from '../../support/bundled-demos.ts';
import { closeRigs, startRig } from '../../support/session-rig.ts';

const APPROVE = { type: 'approve' };

async function play(decisions) {
  const rig = await startRig({ replay: { recording: bundled(), decisions } });
  await rig.until('turn.started');
  await rig.session.idle();
  return rig;
}

function assertBothDone(rig) {
  const failure = rig.events('turn.ended').find((end) => end.failure)?.failure;
  const departure = (failure?.detail ?? failure?.message)?.slice(0, 2000);
  assert.deepEqual(rig.outcomes(), ['done', 'done'], `review.xray is stale: run npm run record-demo\n${departure}`);
}

const picturesIn = (markdown) => [...markdown.matchAll(/!\[.*?\]\((.+?)\)/g)].map(([, path]) => path);
const waitingFor = (rig) => rig.waiting().map(({ gate }) => gate.tool);

describe('the review demo', () => {
  describe('played with its recorded decisions', () => {
    let rig, review;
    const results = (name) =>
      rig.events('tool.ended').flatMap(({ tool, result }) => (tool === name ? [rig.text(result)] : []));

    before(async () => {
      rig = await play('recorded');
      assertBothDone(rig);
      review = rig.files()['/review.md'];
    });
    after(closeRigs);

    it('writes about 800 words with maths, pictures that exist and a checked bibliography', () => {
      const words = review.split('## References')[0].match(/\S*[a-z\d]\S*/gi).length;
      assert.ok(words > 700 && words < 900, `${words} words`);
      assert.match(review, /\$\$\n.*\\frac.*\n\$\$/);
      assert.match(review, /papers are fictional/);
      const stored = rig.events('asset.stored').map(({ path }) => path);
      assert.deepEqual(
        picturesIn(review).map((path) => stored.includes(path) && path.split('/')[1]),
        ['images', 'figures', 'figures'],
      );
      assert.deepEqual(results('write_bibliography'), ['Wrote 3 references to /review.md.']);
    });

    it('reads a skill, searches, and works through a plan that changes', () => {
      assert.match(results('read_file')[0], /name: literature-review/);
      assert.match(results('search_papers')[0], /^3 of 3 matches/);
      const plans = results('write_todos').map((text) => JSON.parse(text.slice(text.indexOf('['))));
      assert.ok(plans.length >= 5 && plans.at(-1).length > plans[0].length);
      assert.ok(plans.at(-1).every(({ status }) => status === 'completed'));
    });

    it('has three readers at work at once, one of them on a PDF', () => {
      const readers = rig.events('lane.opened').filter(({ name }) => name === 'reader');
      const firstBack = rig.events('tool.ended').find(({ tool }) => tool === 'task');
      assert.equal(readers.filter(({ seq }) => seq < firstBack.seq).length, 3);
      assert.equal(results('fetch_paper').filter((text) => text.includes('from the PDF')).length, 1);
      assert.equal(Object.keys(rig.files()).filter((path) => path.startsWith('/notes/')).length, 3);
    });

    it('has one citation refused and repaired, and no other tool fails', () => {
      const failed = rig.events('tool.ended').filter(({ outcome }) => outcome !== 'ok');
      assert.equal(failed.length, 1);
      const [, sentence] = /Citation refused.*closest passage is: "(.*)\."/.exec(rig.text(failed[0].result));
      assert.match(results('cite').at(-1), /^The quote is in the paper/);
      assert.ok(review.includes(sentence));
    });

    it('passes both gates, takes the correction of its critic, and remembers', () => {
      const tools = rig.events('gate.opened').map(({ gate }) => gate.tool);
      assert.deepEqual(tools, ['propose_outline', 'generate_image']);
      assert.ok(results('task').at(-1).includes(WRONG_CLAIM));
      assert.ok(review.includes(RIGHT_CLAIM) && !review.includes(WRONG_CLAIM));
      const lastRequest = rig.text(rig.events('http.request').at(-1).body);
      assert.match(lastRequest, /<agent_memory>\\n\/memories\/preferences\.md/);
    });

    it('is compacted once, which takes a third off the next request', () => {
      const compactions = rig.events('context.compacted');
      assert.equal(compactions.length, 1);
      const steps = rig.events('http.request').filter(({ lane, purpose }) => lane === 'main' && !purpose);
      const next = steps.findIndex(({ seq }) => seq > compactions[0].seq);
      assert.ok(steps[next].body.sizeBytes < steps[next - 1].body.sizeBytes * (2 / 3));
    });
  });

  it('was recorded at a pace to watch', () => {
    const recording = bundled();
    const { branches } = SessionIndex.of(recording);
    const exchanges = gatherExchanges(recording.events.filter((event) => branches.includes(event)));
    const firstWord = exchanges[0].chunks.find(({ text }) => text.includes('"delta"'));
    const spanMs = exchanges.at(-1).end.at - exchanges[0].request.at;
    assert.ok(firstWord.afterMs < 1000, `the first word comes after ${firstWord.afterMs} ms`);
    assert.ok(spanMs > 35_000 && spanMs < 90_000, `it lasts ${spanMs} ms: run npm run record-demo, without --instant`);
  });

  describe('decided by its viewer', () => {
    afterEach(closeRigs);

    it('has no take but the two that are played here', () => {
      assert.deepEqual(
        demo.takes.map(({ decisions }) => decisions),
        [undefined, { generate_image: { type: 'reject' } }],
      );
    });

    it('finishes without a banner when the image is rejected', async () => {
      const rig = await play('ask');
      await rig.decide(APPROVE);
      await rig.decide({ type: 'reject' });
      assertBothDone(rig);
      assert.ok(!rig.ran().includes('generate_image'));
      const review = rig.files()['/review.md'];
      assert.equal(picturesIn(review).length, 2);
      assert.ok(review.includes(RIGHT_CLAIM) && review.includes('## References') && !review.includes('banner'));
    });

    it('says when a choice leaves the recording, and goes back to the same gate', async () => {
      const rig = await play('ask');
      await rig.decide({ type: 'reject' });
      await rig.settle('turn.resume');
      assert.deepEqual(waitingFor(rig), ['propose_outline']);

      await rig.decide(APPROVE);
      await rig.decide({ type: 'reject', reason: 'Too dear.' });
      assert.match(rig.events('turn.ended').at(-1).failure.detail, /Too dear/);
      await rig.settle('turn.resume');
      assert.deepEqual(waitingFor(rig), ['generate_image']);

      await rig.decide(APPROVE);
      assert.deepEqual(rig.outcomes(), ['departed', 'departed', 'done', 'done']);
      assert.equal(picturesIn(rig.files()['/review.md']).length, 3);
    });
  });
});
