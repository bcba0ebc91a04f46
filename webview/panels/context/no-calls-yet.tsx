import './no-calls-yet.css';
import { Empty } from '../../ui/index.ts';

/** What to check while a capture has seen no model call. */
export function NoCallsYet() {
  return (
    <div class="no-calls pane">
      <Empty icon="pulse" title="No model call has arrived">
        Run your agent in the X-ray Terminal, and each of its calls appears here. If one does not, check that:
      </Empty>
      <ul class="muted">
        <li>
          the program takes its base URL from <code>OPENAI_BASE_URL</code>, <code>ANTHROPIC_BASE_URL</code> or{' '}
          <code>GOOGLE_GEMINI_BASE_URL</code>, or else runs in the X-ray Terminal (Transparent), which reads endpoints
          in code too;
        </li>
        <li>
          in that terminal, a local or private host is named in the setting <code>agentXray.terminal.hosts</code>;
        </li>
        <li>your shell’s start-up file does not set another base URL or proxy;</li>
        <li>the program is not in a container, under sudo or in a server that was already running.</li>
      </ul>
    </div>
  );
}
