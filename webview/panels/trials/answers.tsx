/** The original answer, and beside it those of each trial. */
import type { ComponentChildren } from 'preact';
import { useRef } from 'preact/hooks';
import { apiName } from '../../../src/core/text/trials.ts';
import type { Original, TrialView } from '../../../src/core/views/trials/views.ts';
import { act, client, runCommand } from '../../bridge/index.ts';
import { Badge, formatCost, IconButton, Note, plural, useAction } from '../../ui/index.ts';
import { AnswerCard, Mark } from './answer-card.tsx';
import type { Form } from './use-form.ts';

interface Shared {
  sessionId: string;
  call: { seq: number; number: number };
  original: Original;
  onReuse: (form: Partial<Form>) => void;
}

export function Answers({
  trials,
  children,
  ...shared
}: Shared & { trials: TrialView[]; children: ComponentChildren }) {
  const { sessionId, call, original } = shared;
  const read = async () => (await client.query('trial.original', { sessionId, seq: call.seq })).original;
  return (
    <section class="trial-answers" aria-label="Answers">
      <div class="trial-original stack">
        <div class="trial-heading">
          <h3 class="row">
            <span class="title clip">{original.model || 'Unnamed model'}</span>
          </h3>
          <p class="muted trial-about">As it was recorded</p>
        </div>
        <AnswerCard title="Original" answer={original} whole={{ title: `Call ${call.number}: answer`, read }}>
          {original.madeBy && <Badge>{original.madeBy === 'script' ? 'scripted' : 'written in the debugger'}</Badge>}
        </AnswerCard>
      </div>
      <div class="trial-list" tabIndex={-1}>
        {trials.length === 0 && <p class="trial-none muted">The answers of your trials will appear here.</p>}
        {trials.map((trial) => (
          <Trial key={trial.id} trial={trial} {...shared} />
        ))}
        {children}
      </div>
    </section>
  );
}

function Trial({ sessionId, call, original, trial, onReuse }: Shared & { trial: TrialView }) {
  const { id, model, connection, changes, translatedFrom, sends, totals, isRunning } = trial;
  const { error, run } = useAction();
  const get = () => client.query('trials.get', { sessionId, id });
  const when = new Date(trial.at).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });

  async function openDiff(): Promise<void> {
    const { seq } = call;
    const { body: json } = await get();
    const before = await client.query('trial.json', { sessionId, seq });
    const after = await client.query('trial.json', { sessionId, seq, edit: { json } });
    await runCommand('agentXray.openDiff', { title: `Call ${call.number} ↔ trial`, before, after, language: 'json' });
  }
  async function reuse(): Promise<void> {
    onReuse({ edit: (await get()).edit, connectionId: connection.id, model, times: `${sends.length}` });
  }
  const section = useRef<HTMLElement>(null);
  /** Its button is about to go, so the list keeps the keyboard's place. */
  function end(action: 'trial.stop' | 'trial.remove'): void {
    section.current?.parentElement?.focus({ preventScroll: true });
    run(() => act(action, { sessionId, id }));
  }

  const unsent = sends.filter(({ state }) => state === 'waiting' || state === 'unsent').length;
  return (
    <section class="trial stack" ref={section} aria-label={`Trial on ${model}, ${when}`}>
      <div class="trial-heading">
        <div class="row">
          <h3 class="title clip" title={when}>
            {model}
          </h3>
          {translatedFrom && <Badge title={`Translated from ${apiName(translatedFrom)}`}>translated</Badge>}
          <span class="spacer" />
          {isRunning && (
            <IconButton icon="debug-stop" label="Stop this trial" onClick={() => end('trial.stop')}>
              Stop
            </IconButton>
          )}
          <IconButton
            icon="diff"
            label="Show what was sent, beside the recorded request"
            onClick={() => run(openDiff)}
          />
          <IconButton icon="edit" label="Start from this trial's changes" onClick={() => run(reuse)} />
          <IconButton icon="trash" label="Remove this trial" onClick={() => end('trial.remove')} />
        </div>
        <p class="muted trial-about">
          {connection.name} · {changes.join(', ') || 'no edits'}
        </p>
      </div>
      {error && <Note tone="error">{error}</Note>}
      {sends.length > 1 && (
        <div>
          <div class="trial-tally">
            {sends.map((answer, at) => (
              <Mark key={at} answer={answer} />
            ))}
            <span class="spacer" />
            {totals.sends > 0 && (
              <span class="muted">{totals.usd === null ? 'cost unknown' : `${formatCost(totals)} in all`}</span>
            )}
          </div>
          <p class="muted">{tallyOf(trial, original)}</p>
        </div>
      )}
      <div class="trial-cards">
        {sends.slice(0, Math.max(1, sends.length - unsent)).map((answer, at) => {
          const first = answer.letter ? sends.findIndex(({ letter }) => letter === answer.letter) : at;
          const isOriginal = answer.letter !== undefined && answer.letter === original.letter;
          const title = `Send ${at + 1}`;
          return (
            <AnswerCard
              key={at}
              title={title}
              answer={answer}
              sameAs={isOriginal ? 'the original' : first < at ? `send ${first + 1}` : undefined}
              whole={{ title: `Call ${call.number}: ${model}, ${title}`, read: async () => (await get()).answers[at] }}
            />
          );
        })}
      </div>
    </section>
  );
}

function tallyOf({ sends }: TrialView, original: Original): string {
  const letters = sends.flatMap(({ letter }) => letter ?? []);
  const count = (state: string) => sends.filter((send) => send.state === state).length;
  const distinct = new Set(letters).size;
  const same = letters.filter((letter) => letter === original.letter).length;
  const parts = [
    letters.length > 1 && (distinct === 1 ? `${letters.length} identical` : plural(distinct, 'different answer')),
    letters.length > 0 && original.letter && `${same || 'none'} like the original`,
    count('failed') > 0 && `${count('failed')} failed`,
    count('waiting') > 0 && `${count('waiting')} waiting`,
    count('unsent') > 0 && `${count('unsent')} not sent`,
  ];
  return parts.filter(Boolean).join(', ');
}
