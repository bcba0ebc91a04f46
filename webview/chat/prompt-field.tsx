import type { TextareaHTMLAttributes } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

interface PromptFieldProps {
  label: string;
  value: string;
  onChange: (value: string) => void;
  onSubmit: () => void;
  onCancel?: () => void;
  /** Returns true for a key that it has dealt with. */
  takeKey?: (event: KeyboardEvent) => boolean;
  placeholder?: string;
  autoFocus?: boolean;
  attributes?: TextareaHTMLAttributes<HTMLTextAreaElement>;
}

/** A text box that grows with its text. Enter submits, and Shift+Enter breaks the line. */
export function PromptField(props: PromptFieldProps) {
  const { label, value, onChange, onSubmit, onCancel, takeKey, placeholder, autoFocus, attributes } = props;
  const ref = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    if (autoFocus) ref.current?.focus();
  }, []);

  function onKeyDown(event: KeyboardEvent): void {
    // An input method uses Enter to accept its own candidate.
    if (event.isComposing) return;
    if (takeKey?.(event)) return event.preventDefault();
    if (event.key === 'Escape') onCancel?.();
    if (event.key !== 'Enter' || event.shiftKey) return;
    event.preventDefault();
    onSubmit();
  }

  return (
    <textarea
      {...attributes}
      ref={ref}
      class="prompt-field"
      rows={1}
      aria-label={label}
      placeholder={placeholder ?? label}
      value={value}
      onInput={(event) => onChange(event.currentTarget.value)}
      onKeyDown={onKeyDown}
    />
  );
}
