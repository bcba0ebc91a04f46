import type { DivergingCall } from '../../../src/core/answers/compare/views.ts';
import type { Compared } from '../../../src/core/protocol/view.ts';
import { partingSentence } from '../../../src/core/text/comparison.ts';
import { client, runCommand, setFocus, useQuery } from '../../bridge/index.ts';
import { LinkButton, Loaded, Marks } from '../../ui/index.ts';
import { BANDS } from '../context/bands.ts';
import { Difference } from '../context/cache-miss.tsx';
import { EditorButton } from '../editor-button.tsx';

export function Divergence({ a, b }: { a: Compared; b: Compared }) {
  const params = { ...a, other: b };
  const query = useQuery('compare.parting', params);

  async function openDiff(): Promise<void> {
    const { text, ...diverged } = await client.query('compare.parting', { ...params, withText: true });
    const nameOf = (call: DivergingCall | null) => (call ? `call ${call.number}` : 'no call');
    await runCommand('agentXray.openDiff', { title: `A ${nameOf(diverged.a)} ↔ B ${nameOf(diverged.b)}`, ...text });
  }

  return (
    <section aria-label="Where they part">
      <Loaded query={query}>
        {(divergence) => (
          <>
            <div class="compare-heading">
              <h2 class="caption spacer">Where they part</h2>
              {divergence.a && divergence.b && <EditorButton label="Open the diff" icon="diff" open={openDiff} />}
            </div>
            <p>{partingSentence(divergence)}</p>
            {divergence.a && <Call name="A" side={a} call={divergence.a} />}
            {divergence.b && <Call name="B" side={b} call={divergence.b} />}
            {divergence.settings.map(({ name, before, after }) => (
              <p key={name} class="compare-setting">
                <code>{name}</code> is <code>{before || 'unset'}</code> in A and <code>{after || 'unset'}</code> in B.
              </p>
            ))}
            {divergence.difference && <Difference difference={divergence.difference} />}
          </>
        )}
      </Loaded>
    </section>
  );
}

function Call({ name, side, call }: { name: string; side: Compared; call: DivergingCall }) {
  const { seq, number, laneLabel, row } = call;
  const show = () => setFocus({ sessionId: side.sessionId, selection: { seq, row: row?.key }, tab: 'context' });
  return (
    <div class="compare-call row">
      <b class="compare-letter">{name}</b>
      <LinkButton title="Show it in Context" onClick={show}>
        call {number}
      </LinkButton>
      <Marks marks={call.marks} />
      {laneLabel && <span class="muted">{laneLabel}</span>}
      {row && (
        <span class="clip" data-kind={BANDS[row.band].kind} title={row.preview}>
          <span class="kind-text">{row.label}</span> <span class="muted">{row.preview}</span>
        </span>
      )}
    </div>
  );
}
