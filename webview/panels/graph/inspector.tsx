import type { NodeView, Picture } from '../../../src/core/views/graph/views.ts';
import { Badge, formatCount, formatDuration, IconButton, plural, stepAmongButtons } from '../../ui/index.ts';
import { JumpRow, jumpTo, Section } from '../parts/frame.tsx';
import { runsText } from './boxes.tsx';

export function Inspector({ node, tools }: { node: NodeView; tools: Picture['tools'] | undefined }) {
  return (
    <aside class="graph-inspector" aria-label="Node">
      <div class="graph-node-name mono strong">
        {node.id.split(/(?<=\.)/).map((part) => [part, <wbr key={part} />])}
      </div>
      <div class="part-row">
        <span class="spacer" role="status">
          {runsText(node)}
          {node.durationMs > 0 && <span class="muted"> · {formatDuration(node.durationMs)}</span>}
        </span>
        {node.failures > 0 && <Badge tone="error">{formatCount(node.failures)} failed</Badge>}
        <IconButton
          icon="chevron-left"
          label="Previous run"
          disabled={!node.previous}
          onClick={() => jumpTo(node.previous)}
        />
        <IconButton icon="chevron-right" label="Next run" disabled={!node.next} onClick={() => jumpTo(node.next)} />
      </div>
      {node.leadsTo.length > 0 && (
        <Section title="Leads to">
          <ul>
            {node.leadsTo.map(({ id, conditional }) => (
              <li key={id} class="graph-target">
                <span class="mono">{id.replace('.', '\u200b.')}</span> {conditional && <Badge>conditional</Badge>}
              </li>
            ))}
          </ul>
        </Section>
      )}
      {tools && <Tools tools={tools} />}
    </aside>
  );
}

function Tools({ tools }: { tools: Picture['tools'] }) {
  if (tools.length === 0) return <p class="part-text">The graph does not say which tools it carries.</p>;
  const used = tools.filter(({ calls }) => calls > 0).length;
  return (
    <Section title="Tools carried" aside={`${used} of ${tools.length} used`}>
      <ul onKeyDown={stepAmongButtons}>
        {tools.map(({ name, description, calls, next }) => (
          <JumpRow key={name} to={next} data-kind="tool" title={description} aria-disabled={!next}>
            <span class={`clip spacer mono ${calls > 0 ? 'kind-text' : 'muted'}`}>{name}</span>
            <span class="number muted">{calls > 0 ? plural(calls, 'call') : 'unused'}</span>
          </JumpRow>
        ))}
      </ul>
    </Section>
  );
}
