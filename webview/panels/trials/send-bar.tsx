/** Where a trial goes, how often, and its price. It can be sent only while the price on screen is its own. */
import type { ConnectionView } from '../../../src/core/protocol/queries.ts';
import { isSameServer, MOST_SENDS } from '../../../src/core/text/trials.ts';
import type { TrialDraft, TrialPlan } from '../../../src/core/views/trials/views.ts';
import { act, runCommand, useQuery } from '../../bridge/index.ts';
import { Button, Dropdown, formatCount, formatUsd, LinkButton, Loaded, Note, useAction } from '../../ui/index.ts';
import { type Form, useSettled } from './use-form.ts';

const DOUBLE_CLICK_MS = 500;

interface SendBarProps {
  sessionId: string;
  draft: TrialDraft;
  form: Form;
  change: (change: Partial<Form>) => void;
  onSent: (id: string) => void;
}

export function SendBar(props: SendBarProps) {
  const query = useQuery('connections.list', {});
  return (
    <section class="trial-send stack" aria-label="Send">
      <Loaded query={query}>
        {(all) => {
          const offered = bestFirst(all, props.draft);
          const chosen = offered.find(({ id }) => id === props.form.connectionId) ?? offered[0];
          return chosen ? <Order {...props} offered={offered} connection={chosen} /> : <NoConnection />;
        }}
      </Loaded>
    </section>
  );
}

/** Those that have their key, then those that need no translation, then the server that answered the call. */
function bestFirst(all: ConnectionView[], { api, origin }: TrialDraft): ConnectionView[] {
  const merit = (each: ConnectionView) =>
    8 * Number(!each.problem) +
    4 * Number(each.api === api) +
    2 * Number(isSameServer(origin, each)) +
    Number(each.isDefault);
  return all.filter(({ offers }) => offers.includes('completions')).sort((a, b) => merit(b) - merit(a));
}

function NoConnection() {
  return (
    <div class="trial-controls">
      <Note>
        A trial is sent with one of your own connections, and you have none. Any model will do, also a local one.
      </Note>
      <Button icon="plug" onClick={() => void runCommand('agentXray.connect')}>
        Connect a model
      </Button>
    </div>
  );
}

function Order(props: SendBarProps & { offered: ConnectionView[]; connection: ConnectionView }) {
  const { sessionId, draft, form, change, offered, connection, onSent } = props;
  const { id: connectionId, api, baseUrl, model: usualModel, problem } = connection;
  const times = /^\d+$/.test(form.times.trim()) ? Number(form.times) : 0;
  const isCount = times >= 1 && times <= MOST_SENDS;
  const order = { sessionId, seq: draft.seq, edit: form.edit, model: form.model?.trim() || undefined, times };
  const [asked, isSettled] = useSettled({
    ...order,
    times: isCount ? times : 1,
    to: { api, baseUrl, model: usualModel },
  });
  const query = useQuery('trial.plan', asked);
  const sending = useAction();

  const isFresh = isSettled && !query.busy;
  const fault = isCount ? query.error : `Send it from 1 to ${MOST_SENDS} times.`;
  const plan = fault === undefined ? query.value : undefined;
  async function send(): Promise<void> {
    onSent((await act('trial.send', { ...order, connectionId })).id);
    // The second half of a double click must not pay again.
    await new Promise((resolve) => setTimeout(resolve, DOUBLE_CLICK_MS));
  }

  return (
    <>
      <div class="trial-controls">
        <div class="trial-control trial-connection">
          <span class="muted">Connection</span>
          <Dropdown
            label="Connection"
            value={connectionId}
            options={offered.map((each) => ({
              value: each.id,
              label: each.api === draft.api ? each.name : `${each.name} (translated)`,
            }))}
            onChange={(id) => change({ connectionId: id, model: undefined })}
          />
        </div>
        <label class="trial-control trial-model">
          <span class="muted">Model</span>
          <input
            class="field"
            list="trial-models"
            spellcheck={false}
            maxLength={200}
            placeholder={query.value?.model}
            value={form.model ?? query.value?.model ?? ''}
            onInput={({ currentTarget: { value } }) => change({ model: value })}
          />
          <datalist id="trial-models">
            {[...new Set([draft.model, usualModel])].map((name) => (
              <option key={name} value={name} />
            ))}
          </datalist>
        </label>
        <label class="trial-control trial-times">
          <span class="muted">Times</span>
          <input
            class="field"
            type="number"
            min={1}
            max={MOST_SENDS}
            aria-invalid={!isCount}
            value={form.times}
            onInput={({ currentTarget: { value } }) => change({ times: value })}
          />
        </label>
        <Button icon="send" disabled={!plan || !isFresh || problem !== undefined} onClick={() => sending.run(send)}>
          {isCount && times > 1 ? `Send ${times} times` : 'Send'}
        </Button>
      </div>
      <div class="stack trial-verdict" role="status" aria-busy={!isFresh}>
        {plan && <Price plan={plan} times={asked.times} />}
        {!plan && fault === undefined && <span class="muted">Working out the price…</span>}
        {plan?.notes.map((note) => (
          <Note key={note}>{note}</Note>
        ))}
        {plan?.omitsUsage && (
          <Note tone="warning">
            This stream does not ask for its usage, so its tokens and cost may stay unknown.{' '}
            <LinkButton onClick={() => change({ edit: { ...form.edit, askForUsage: true } })}>Ask for usage</LinkButton>
          </Note>
        )}
        {[...new Set([fault, problem, sending.error])].map(
          (error) =>
            error && (
              <Note key={error} tone="error">
                {error}
              </Note>
            ),
        )}
      </div>
    </>
  );
}

function Price({ plan: { estimate, model }, times }: { plan: TrialPlan; times: number }) {
  const { inputTokens, outputTokens, usd, usdAtLimit } = estimate;
  const all = times > 1 ? ` for ${times} sends` : '';
  const answer =
    outputTokens === null ? '' : ` and ~${formatCount(outputTokens)} out, if it answers at the original's length`;
  return (
    <p class="trial-price">
      <span class="strong">
        {usd === null
          ? 'Price unknown'
          : `Estimate: ${formatUsd(usd)}${all}${outputTokens === null ? ', plus the output' : ''}`}
      </span>{' '}
      <span class="muted">
        {times > 1 ? 'Each is' : 'It is'} ~{formatCount(inputTokens)} tokens in{answer}.
        {usd === null && ` No price is known for ${model}; set one in agentXray.prices.`}
        {usdAtLimit !== undefined && ` At the output limit: ${formatUsd(usdAtLimit)}.`}
      </span>
    </p>
  );
}
