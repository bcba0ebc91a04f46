import './text-block.css';
import type { ComponentChildren } from 'preact';

/** A bounded, scrollable box for a long text, which the keyboard can reach. */
export function TextBlock(props: { label: string; plain?: boolean; children: ComponentChildren }) {
  return (
    <div
      class={props.plain ? 'text-block text-block-plain mono' : 'text-block'}
      role="group"
      aria-label={props.label}
      tabIndex={0}
    >
      {props.children}
    </div>
  );
}

/** Names and their values, flowing in a line. */
export function Facts({ facts }: { facts: [name: string, value: ComponentChildren][] }) {
  return (
    <dl class="facts">
      {facts.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** The few figures that a panel leads with. */
export function Stats({ stats }: { stats: { name: string; value: string; title?: string }[] }) {
  return (
    <dl class="stats">
      {stats.map(({ name, value, title }) => (
        <div key={name} title={title}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
