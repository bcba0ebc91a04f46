/** A codicon. It is decoration unless it has a label. */
export function Icon({ name, label, spin }: { name: string; label?: string; spin?: boolean }) {
  const classes = `codicon codicon-${name}${spin ? ' codicon-modifier-spin' : ''}`;
  if (!label) return <span class={classes} aria-hidden="true" />;
  return <span class={classes} role="img" aria-label={label} title={label} />;
}
