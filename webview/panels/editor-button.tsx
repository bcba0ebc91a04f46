import { Badge, IconButton, useAction } from '../ui/index.ts';

interface EditorButtonProps {
  label: string;
  icon?: string;
  /** Shows the label only as a tooltip. */
  iconOnly?: boolean;
  /** Fetches a text and hands it to the editor. */
  open: () => Promise<unknown>;
}

/** A button whose work can take a moment, and can fail. */
export function EditorButton({ label, icon = 'go-to-file', iconOnly, open }: EditorButtonProps) {
  const { busy, error, run } = useAction();
  return (
    <>
      {error && (
        <Badge tone="error" icon="error" title={error}>
          <span role="alert">could not open</span>
        </Badge>
      )}
      <IconButton icon={busy ? 'loading' : icon} label={label} onClick={() => run(open)}>
        {!iconOnly && label}
      </IconButton>
    </>
  );
}
