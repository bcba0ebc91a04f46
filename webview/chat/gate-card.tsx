/** A pause that waits for a person: an approval, a question, a limit, or a tool that may already have run. */
import type { ComponentChildren } from 'preact';
import type { Decision, Gate } from '../../src/core/log/events.ts';
import type { WaitingGate } from '../../src/core/views/status/queries.ts';
import { act, useViewState } from '../bridge/index.ts';
import { Badge, Button, formatCount, formatUsd, Icon, JsonView, Note, useAction } from '../ui/index.ts';
import { PromptField } from './prompt-field.tsx';
import { command, useSession } from './session.ts';

interface FormProps<Type extends Gate['type']> {
  gate: Extract<Gate, { type: Type }>;
  gateId: string;
  decide: (decision: Decision) => void;
}

export function GateCard({ waiting: { gate, gateId, laneName } }: { waiting: WaitingGate }) {
  const { sessionId, can } = useSession();
  const { busy, error, run } = useAction();
  const form = {
    gateId,
    decide: (decision: Decision) => run(() => act('gate.decide', { sessionId, gateId, decision })),
  };
  const [icon, title] = headingOf(gate);

  return (
    <section class="card stack" data-kind="gate" aria-label={title} aria-busy={busy} onClickCapture={ignoreSecondClick}>
      <h2 class="row strong">
        <Icon name={icon} />
        <span class="spacer">{title}</span>
        {laneName !== 'main' && <Badge title="The subagent that asks">{laneName}</Badge>}
      </h2>
      <Subject gate={gate} />
      {!can.run && <Note>The recording ends before anyone decided.</Note>}
      {can.run && gate.type === 'approval' && <ApprovalForm {...form} gate={gate} />}
      {can.run && gate.type === 'question' && <QuestionForm {...form} gate={gate} />}
      {can.run && gate.type === 'interrupt' && <InterruptForm {...form} gate={gate} />}
      {can.run && gate.type === 'rerun' && <YesOrNo yes="Run again" no="Skip" decide={form.decide} />}
      {can.run && gate.type === 'limit' && <YesOrNo yes="Go on" no="Stop here" decide={form.decide} />}
      {error && <Note tone="error">{error}</Note>}
    </section>
  );
}

/** A decided card makes way for the next, which a double click would then decide unread. */
function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail > 1) event.stopPropagation();
}

function headingOf(gate: Gate): [icon: string, title: string] {
  switch (gate.type) {
    case 'approval':
      return ['shield', `Run ${gate.tool}?`];
    case 'rerun':
      return ['debug-rerun', `Run ${gate.tool} again?`];
    case 'question':
      return ['question', 'The agent asks'];
    case 'interrupt':
      return ['debug-pause', gate.before ? 'The graph is at a breakpoint' : 'The graph waits for an answer'];
    case 'limit':
      return ['dashboard', 'The turn reached a limit'];
  }
}

function Subject({ gate }: { gate: Gate }) {
  if (gate.type === 'question') return <p class="as-written">{gate.question}</p>;
  if (gate.type === 'interrupt') {
    if (gate.before) return <p class="as-written">It stopped before {gate.before.join(', ')}.</p>;
    if (typeof gate.value === 'string') return <p class="as-written">{gate.value}</p>;
    return (
      <div class="inset" tabIndex={0}>
        <JsonView value={gate.value} openDepth={3} />
      </div>
    );
  }
  if (gate.type === 'limit') {
    const amount = (value: number) => (gate.limit === 'spend' ? formatUsd(value) : `${formatCount(value)} steps`);
    return (
      <p>
        It is at {amount(gate.reached)}, and its limit is {amount(gate.allowed)}.
      </p>
    );
  }
  const why =
    gate.type === 'rerun' ? 'The turn was cut off while this ran, so it may already have taken effect.' : gate.why;
  return (
    <>
      {why && <p class="muted as-written">{why}</p>}
      <div class="inset" tabIndex={0}>
        <JsonView value={gate.args} openDepth={3} />
      </div>
    </>
  );
}

function YesOrNo({ yes, no, decide }: { yes: string; no: string; decide: (decision: Decision) => void }) {
  return (
    <div class="card-actions">
      <Button onClick={() => decide({ type: 'approve' })}>{yes}</Button>
      <Button appearance="secondary" onClick={() => decide({ type: 'reject' })}>
        {no}
      </Button>
    </div>
  );
}

function ApprovalForm({ gate, gateId, decide }: FormProps<'approval'>) {
  const { sessionId, can } = useSession();
  const takes = (type: Decision['type']) => !gate.allowed?.length || gate.allowed.includes(type);
  const [reason, setReason] = useViewState<string | undefined>(`reason ${sessionId} ${gateId}`, undefined);

  if (reason !== undefined) {
    const reject = () => decide({ type: 'reject', reason: reason.trim() || undefined });
    const back = () => setReason(undefined);
    return (
      <>
        <PromptField
          label="Reason, which the model reads"
          value={reason}
          onChange={setReason}
          onSubmit={reject}
          onCancel={back}
          autoFocus
        />
        {!can.prompt && <Note>A reason that is not in the recording stops the replay. Leave it empty to play on.</Note>}
        <div class="card-actions">
          <Button onClick={reject}>Reject</Button>
          <Button appearance="secondary" onClick={back}>
            Back
          </Button>
        </div>
      </>
    );
  }
  return (
    <div class="card-actions">
      {takes('approve') && <Button onClick={() => decide({ type: 'approve' })}>Approve</Button>}
      {takes('edit') && (
        <Button appearance="secondary" onClick={() => command('editArguments', { sessionId, gateId })}>
          Edit…
        </Button>
      )}
      {takes('reject') && (
        <Button appearance="secondary" onClick={() => setReason('')}>
          Reject…
        </Button>
      )}
      {can.configure && (
        <Button
          appearance="secondary"
          title={`Approve, and do not ask about ${gate.tool} again in this session`}
          onClick={() => decide({ type: 'approve', forSession: true })}
        >
          Allow for this session
        </Button>
      )}
    </div>
  );
}

function InterruptForm({ gate, ...form }: FormProps<'interrupt'>) {
  if (!gate.before) return <AnswerForm {...form} placeholder="Text, or any JSON, such as true" />;
  return (
    <div class="card-actions">
      <Button onClick={() => form.decide({ type: 'approve' })}>Go on</Button>
    </div>
  );
}

function QuestionForm({ gate, gateId, decide }: FormProps<'question'>) {
  const placeholder = gate.choices.length > 0 ? 'Or answer in your own words' : 'Your answer';
  return (
    <>
      {gate.choices.map((choice) => (
        <button
          key={choice}
          type="button"
          class="choice as-written"
          onClick={() => decide({ type: 'answer', text: choice })}
        >
          {choice}
        </button>
      ))}
      <AnswerForm gateId={gateId} decide={decide} placeholder={placeholder}>
        <Button
          appearance="secondary"
          title="The agent is told that you will not answer, and goes on"
          onClick={() => decide({ type: 'reject' })}
        >
          Decline
        </Button>
      </AnswerForm>
    </>
  );
}

interface AnswerProps extends Omit<FormProps<'question'>, 'gate'> {
  placeholder: string;
  /** More buttons. */
  children?: ComponentChildren;
}

function AnswerForm({ gateId, decide, placeholder, children }: AnswerProps) {
  const { sessionId } = useSession();
  const [text, setText] = useViewState(`answer ${sessionId} ${gateId}`, '');
  const submit = () => text.trim() !== '' && decide({ type: 'answer', text: text.trim() });
  return (
    <>
      <PromptField label="Your answer" placeholder={placeholder} value={text} onChange={setText} onSubmit={submit} />
      <div class="card-actions">
        <Button disabled={text.trim() === ''} onClick={submit}>
          Answer
        </Button>
        {children}
      </div>
    </>
  );
}
