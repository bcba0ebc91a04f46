import type { ComponentChildren } from 'preact';
import type { Answer, Said } from '../../../src/core/views/trials/views.ts';
import { runCommand } from '../../bridge/index.ts';
import { Badge, formatCost, formatCount, formatDuration, Icon, Note } from '../../ui/index.ts';
import { EditorButton } from '../editor-button.tsx';

const HUES = ['user', 'subagent', 'skill', 'memory', 'gate', 'tool', 'model'];

const STATES: Record<Answer['state'], { icon: string; title: string }> = {
  waiting: { icon: 'ellipsis', title: 'waiting' },
  running: { icon: 'loading', title: 'running' },
  done: { icon: 'check', title: 'done' },
  failed: { icon: 'error', title: 'failed' },
  stopped: { icon: 'debug-stop', title: 'stopped' },
  cut: { icon: 'debug-disconnect', title: 'cut off' },
  unsent: { icon: 'dash', title: 'not sent' },
};

/** Identical answers have the same letter. Its colour only helps the eye. */
export function Mark({ answer: { letter, state } }: { answer: Answer }) {
  const hue = letter ? HUES[(letter.charCodeAt(letter.length - 1) - 65) % HUES.length] : undefined;
  const title = letter ? `Answer ${letter}` : STATES[state].title;
  return (
    <span
      class="trial-mark"
      data-kind={hue ?? (state === 'failed' ? 'error' : 'notice')}
      role="img"
      aria-label={title}
      title={title}
    >
      {letter ?? <Icon name={STATES[state].icon} spin={state === 'running'} />}
    </span>
  );
}

interface CardProps {
  title: string;
  answer: Answer;
  /** What it is identical to, if that is in sight. */
  sameAs?: string;
  /** Its whole text, and a title for the editor's tab. */
  whole: { title: string; read: () => Promise<Said | undefined> };
  children?: ComponentChildren;
}

export function AnswerCard({ title, answer, sameAs, whole, children }: CardProps) {
  const { state, error, finish, text, reasoning, toolCalls, usage, usd, durationMs, sameCallsAs } = answer;
  const hasWords = text !== '' || reasoning !== '' || toolCalls.length > 0;
  const hasEnded = !['waiting', 'running', 'unsent'].includes(state);
  const figures = [
    usage && `${formatCount(usage.input)} → ${formatCount(usage.output)} tokens`,
    usage?.cacheRead && `${formatCount(usage.cacheRead)} cached`,
    !usage && usd !== 0 && 'no usage reported',
    usd === null ? 'cost unknown' : !usage && usd === 0 ? 'free' : formatCost({ usd, partial: state !== 'done' }),
    durationMs !== undefined && formatDuration(durationMs),
  ];

  async function open(): Promise<void> {
    const said = await whole.read();
    await runCommand('agentXray.openText', { title: whole.title, text: said ? asText(said) : '' });
  }

  return (
    <article class="trial-card stack" aria-label={title}>
      <header class="row">
        <Mark answer={answer} />
        <h4 class="strong">{title}</h4>
        {state !== 'done' && <span class="muted">{STATES[state].title}</span>}
        {finish === 'length' && <Badge tone="warning">hit the output limit</Badge>}
        {finish === 'filtered' && <Badge tone="warning">filtered</Badge>}
        {children}
        <span class="spacer" />
        {hasWords && <EditorButton iconOnly label="Open the whole answer in the editor" open={open} />}
      </header>
      {hasEnded && (
        <p class="trial-figures muted">
          {figures.filter(Boolean).map((figure) => (
            <span key={figure}>{figure}</span>
          ))}
        </p>
      )}
      {error && <Note tone="error">{error}</Note>}
      {state === 'cut' && (
        <Note tone="warning">Its process ended first. It may have been billed, and is not sent again.</Note>
      )}
      {sameAs ? (
        <p class="muted">Identical to {sameAs}.</p>
      ) : hasWords ? (
        <div class="trial-said stack" role="group" aria-label={`What ${title} says`} tabIndex={0}>
          {reasoning && (
            <details>
              <summary class="muted">Reasoning</summary>
              <p class="muted">{reasoning}</p>
            </details>
          )}
          {text && <p>{text.trim()}</p>}
          {sameCallsAs && <span class="muted">The same tool calls as {sameCallsAs}:</span>}
          {toolCalls.map((call, at) => (
            <div key={at} class="trial-call" data-kind="tool">
              <span class="kind-text mono">{call.name}</span>
              <pre>{call.arguments}</pre>
            </div>
          ))}
          {answer.isClipped && <span class="muted">This is only its start. Open it in the editor for the rest.</span>}
        </div>
      ) : (
        state === 'done' && <p class="muted">The answer is empty.</p>
      )}
    </article>
  );
}

function asText({ reasoning, text, toolCalls }: Said): string {
  const calls = toolCalls.map((call) => [`call: ${call.name}`, call.arguments]);
  const sections = [['reasoning', reasoning], ['answer', text], ...calls].filter(([, body]) => body);
  return sections.map(([heading, body]) => `── ${heading} ──\n${body}\n`).join('\n');
}
