import '@vscode/codicons/dist/codicon.css';
import './theme.css';
import './themes.css';
import './base.css';
import { type ComponentChild, render } from 'preact';
import { connect } from '../bridge/focus.ts';
import { followPreferences } from '../bridge/preferences.ts';
import { ErrorBoundary, Failed } from './states.tsx';

/** Connects to the editor, then draws the page. `useFocus` is right from the first render. */
export function mount(page: ComponentChild): void {
  const root = document.getElementById('root') ?? document.body.appendChild(document.createElement('div'));
  root.id = 'root';
  Promise.all([connect(), followPreferences()]).then(
    () => render(<ErrorBoundary>{page}</ErrorBoundary>, root),
    (error: unknown) => render(<Failed error={error} />, root),
  );
}
