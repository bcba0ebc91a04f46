import '@vscode/codicons/dist/codicon.css';
import './theme.css';
import './themes.css';
import './base.css';
import { type ComponentChild, render } from 'preact';
import { connect } from '../bridge/connect.ts';
import type { Host } from '../bridge/host.ts';
import { ErrorBoundary, Failed } from './states.tsx';

/** Connects to the host, then draws the page. `useFocus` is right from the first render. */
export function mount(page: ComponentChild, host: Host): void {
  const root = document.getElementById('root') ?? document.body.appendChild(document.createElement('div'));
  root.id = 'root';
  connect(host).then(
    () => render(<ErrorBoundary>{page}</ErrorBoundary>, root),
    (error: unknown) => render(<Failed error={error} />, root),
  );
}
