/** A codicon. It is decoration unless it has a label. */
export function Icon(props: { name: string; label?: string; spin?: boolean; class?: string }) {
  const { name, label, spin, class: more = '' } = props;
  const classes = `codicon codicon-${name}${spin ? ' codicon-modifier-spin' : ''} ${more}`;
  if (!label) return <span class={classes} aria-hidden="true" />;
  return <span class={classes} role="img" aria-label={label} title={label} />;
}
