import type { ComponentChildren } from 'preact';

/** One of Overview's answers. `link` leads to its evidence. */
export function Card(props: { title: string; link?: ComponentChildren; children: ComponentChildren }) {
  return (
    <section class="overview-card" aria-label={props.title}>
      <div class="overview-card-title">
        <h2 class="caption">{props.title}</h2>
        {props.link}
      </div>
      {props.children}
    </section>
  );
}
