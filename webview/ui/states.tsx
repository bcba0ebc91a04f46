import type { ComponentChildren } from 'preact';
import { useErrorBoundary } from 'preact/hooks';
import { messageOf } from '../../src/core/log/user-error.ts';
import type { QueryState } from '../bridge/use-query.ts';
import { Button } from './controls.tsx';
import { Icon } from './icon.tsx';

interface EmptyProps {
  icon?: string;
  title: string;
  /** Why there is nothing. */
  children?: ComponentChildren;
  actions?: ComponentChildren;
}

export function Empty({ icon = 'inbox', title, children, actions }: EmptyProps) {
  return (
    <div class="state">
      <Icon name={icon} />
      <p class="state-title">{title}</p>
      {children && <p class="state-text">{children}</p>}
      {actions && <div class="state-actions">{actions}</div>}
    </div>
  );
}

/** It fades in late, so that a quick answer shows no flash. */
export function Busy({ label = 'Loading…' }: { label?: string }) {
  return (
    <div class="state state-busy" role="status">
      <Icon name="loading" spin />
      <p class="state-text">{label}</p>
    </div>
  );
}

export function Failed(props: { error: unknown; title?: string; onRetry?: () => void }) {
  const { error, title = 'This could not be shown', onRetry } = props;
  return (
    <div class="state state-failed" role="alert">
      <Icon name="error" />
      <p class="state-title">{title}</p>
      <p class="state-text">{messageOf(error)}</p>
      {onRetry && (
        <Button appearance="secondary" onClick={onRetry}>
          Try again
        </Button>
      )}
    </div>
  );
}

/** Draws a query's value, or its busy or failed state. */
export function Loaded<Value>(props: { query: QueryState<Value>; children: (value: Value) => ComponentChildren }) {
  const { value, error, retry } = props.query;
  if (error !== undefined) return <Failed error={error} onRetry={retry} />;
  return value === undefined ? <Busy /> : <>{props.children(value)}</>;
}

/** Keeps a fault in one panel from taking the others with it. */
export function ErrorBoundary({ children }: { children: ComponentChildren }) {
  const [error, reset] = useErrorBoundary() as [unknown, () => void];
  return error ? <Failed error={error} onRetry={reset} /> : <>{children}</>;
}

/** A sentence that qualifies what is around it. */
export function Note(props: { tone?: 'info' | 'warning' | 'error'; children: ComponentChildren }) {
  const { tone = 'info', children } = props;
  return (
    <div class="note" data-tone={tone}>
      <Icon name={tone} />
      <div>{children}</div>
    </div>
  );
}
