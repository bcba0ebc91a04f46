import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { Decision } from '../../src/core/log/events.ts';
import { whoDid } from '../../src/core/text/who.ts';
import type { ToolEntry, ToolState } from '../../src/core/views/chat/views.ts';
import { client, setFocus, useFocus, useQuery } from '../bridge/index.ts';
import {
  formatCost,
  formatCount,
  formatDuration,
  formatTokens,
  Icon,
  JsonView,
  LinkButton,
  Loaded,
  plural,
} from '../ui/index.ts';
import { command, showInXray, useSession } from './session.ts';

const STATES: Record<ToolState, { icon: string; label: string; tone?: 'warning' | 'error' }> = {
  pending: { icon: 'circle-large-outline', label: 'not started' },
  waiting: { icon: 'bell-dot', label: 'waiting', tone: 'warning' },
  running: { icon: 'loading', label: 'running' },
  ok: { icon: 'check', label: 'done' },
  error: { icon: 'error', label: 'failed', tone: 'error' },
  rejected: { icon: 'circle-slash', label: 'rejected', tone: 'warning' },
  denied: { icon: 'circle-slash', label: 'denied', tone: 'warning' },
  cancelled: { icon: 'debug-stop', label: 'stopped' },
  unanswered: { icon: 'dash', label: 'no result' },
};

/** `children` are the entries of the subagent that it started, which show by themselves while that works. */
export function ToolCard({ entry, children }: { entry: ToolEntry; children: ComponentChildren }) {
  const { key, seq, name, summary, state, durationMs, decided, isDeclined, subagent } = entry;
  const [chosen, setChosen] = useState<boolean>();
  const selected = useFocus().selection?.seq === seq;
  const open = chosen ?? (subagent !== undefined && ['pending', 'running', 'waiting'].includes(state));
  const { icon, label, tone } = isDeclined ? { ...STATES.rejected, label: 'declined' } : STATES[state];

  function toggle(): void {
    setChosen(!open);
    setFocus({ selection: { seq } });
  }

  return (
    <div
      class="tool"
      data-kind={subagent ? 'subagent' : 'tool'}
      data-state={state}
      data-selected={selected || undefined}
    >
      <button type="button" class="tool-head row hoverable" aria-expanded={open} title={summary} onClick={toggle}>
        <span class={tone ? 'tone-text' : 'kind-text'} data-tone={tone}>
          <Icon name={icon} label={label} spin={state === 'running'} />
        </span>
        <span class="mono kind-text clip">{subagent?.name ?? name}</span>
        <span class="muted clip spacer">{summary}</span>
        {tone && (
          <span class="tool-aside tone-text" data-tone={tone}>
            {label}
          </span>
        )}
        {!tone && (durationMs ?? 0) >= 1000 && <span class="tool-aside muted">{formatDuration(durationMs)}</span>}
        <Icon name={open ? 'chevron-down' : 'chevron-right'} class="muted" />
      </button>
      {decided && <DecisionNote {...decided} isDeclined={isDeclined} />}
      {subagent && subagent.totals.input > 0 && (
        <p class="tool-note muted">
          {plural(subagent.totals.calls, 'call')} · {formatTokens(subagent.totals.input)} in
          {subagent.totals.usd !== null && ` · ${formatCost(subagent.totals)}`}
        </p>
      )}
      {open && subagent && <div class="tool-lane stack">{children}</div>}
      {chosen && <ToolDetails entryKey={key} name={name} seq={seq} />}
    </div>
  );
}

function DecisionNote({ decision, by, isDeclined }: { decision: Decision; by: string; isDeclined?: boolean }) {
  // A session that does not run here may be somebody else's.
  const reader = useSession().can.run ? 'editor' : undefined;
  const text = decisionText(decision, (verb) => whoDid(verb, by, reader), isDeclined);
  return <p class="tool-note muted as-written">{text.charAt(0).toUpperCase() + text.slice(1)}</p>;
}

function decisionText(decision: Decision, did: (verb: string) => string, isDeclined = false): string {
  switch (decision.type) {
    case 'approve':
      return decision.forSession ? `${did('allowed')} for this session` : did('approved');
    case 'edit':
      return did('edited and approved');
    case 'reject':
      return `${did(isDeclined ? 'declined' : 'rejected')}${decision.reason ? `: ${decision.reason}` : ''}`;
    case 'answer':
      return `${did('answered')}: ${decision.text}`;
  }
}

function ToolDetails({ entryKey: key, name, seq }: { entryKey: string; name: string; seq: number }) {
  const { sessionId } = useSession();
  const detail = useQuery('transcript.tool', { sessionId, key });

  async function openResult(): Promise<void> {
    const { result } = await client.query('transcript.tool', { sessionId, key, whole: true });
    command('openText', { title: `Result of ${name}`, text: result ?? '' });
  }

  return (
    <div class="tool-details stack">
      <Loaded query={detail}>
        {({ args, editedArgs, result, resultChars }) => (
          <>
            <Arguments title={editedArgs ? 'Arguments, as the model wrote them' : 'Arguments'} value={args} />
            {editedArgs && <Arguments title="Arguments, as edited" value={editedArgs} />}
            {result !== undefined && (
              <>
                <h3 class="caption">Result</h3>
                <pre class="inset" tabIndex={0}>
                  {result === '' ? <i class="muted">empty</i> : result}
                </pre>
              </>
            )}
            <div class="tool-links">
              <LinkButton onClick={() => showInXray({ seq })}>Show in the X-ray</LinkButton>
              {resultChars > (result?.length ?? 0) && (
                <LinkButton onClick={() => void openResult().catch(detail.retry)}>
                  Open all {formatCount(resultChars)} characters
                </LinkButton>
              )}
            </div>
          </>
        )}
      </Loaded>
    </div>
  );
}

function Arguments({ title, value }: { title: string; value: unknown }) {
  return (
    <>
      <h3 class="caption">{title}</h3>
      <div class="inset" tabIndex={0}>
        <JsonView value={value} openDepth={3} />
      </div>
    </>
  );
}
