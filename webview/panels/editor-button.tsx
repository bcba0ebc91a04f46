import { useState } from 'preact/hooks';
import { messageOf } from '../../src/core/log/user-error.ts';
import { Badge, IconButton } from '../ui/index.ts';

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
  const [state, setState] = useState<{ busy?: boolean; error?: string }>({});
  function handleClick(): void {
    if (state.busy) return;
    setState({ busy: true });
    open().then(
      () => setState({}),
      (error: unknown) => setState({ error: messageOf(error) }),
    );
  }
  return (
    <>
      {state.error && (
        <Badge tone="error" icon="error" title={state.error}>
          <span role="alert">could not open</span>
        </Badge>
      )}
      <IconButton icon={state.busy ? 'loading' : icon} label={label} onClick={handleClick}>
        {!iconOnly && label}
      </IconButton>
    </>
  );
}
