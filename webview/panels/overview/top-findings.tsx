import type { Finding } from '../../../src/core/answers/findings/finding.ts';
import type { FindingsView } from '../../../src/core/answers/findings/findings.ts';
import type { Changes, Fix } from '../../../src/core/answers/what-if/views.ts';
import { describeChanges, nameChanges } from '../../../src/core/text/savings.ts';
import { type QueryState, setFocus, useQuery } from '../../bridge/index.ts';
import { formatShare, formatUsd, Icon, LinkButton, Loaded, Note, plural } from '../../ui/index.ts';
import { amountOf, lookOf, WhyLink } from '../findings/finding-parts.tsx';
import { showInContext } from '../findings/show-in-context.ts';
import { useShowWhatIf } from '../what-if/choices.ts';
import { Card } from './card.tsx';

const LISTED_FINDINGS = 3;
const LISTED_LOSSES = 2;
/** What if explains even a small gap between the simulation and the bill. This is one that must not be missed. */
const ROUGH_SHARE = 0.1;

const isLoss = ({ kind }: Finding) => kind === 'forgetting';
const showAll = () => setFocus({ tab: 'findings' });

interface TopFindingsProps {
  sessionId: string;
  query: QueryState<FindingsView>;
  fixes: QueryState<Record<string, Fix>>;
}

export function TopFindings({ sessionId, query, fixes }: TopFindingsProps) {
  const wasteful = query.value?.findings.filter((finding) => !isLoss(finding)) ?? [];
  const showWhatIf = useShowWhatIf(sessionId);
  const changesOf = ({ id }: Finding) => JSON.stringify(fixes.value?.[id]?.changes ?? id);
  const hasSavings = wasteful.some(({ id }) => (fixes.value?.[id]?.saving ?? 0) > 0);
  const { actual, simulated } = useQuery('whatif.price', hasSavings ? { sessionId } : null).value ?? {};
  const gap = actual && simulated ? simulated / actual - 1 : 0;
  const more = wasteful.length - LISTED_FINDINGS;
  const link = wasteful.length > 0 && (
    <LinkButton onClick={showAll}>{more > 0 ? `${more} more, with the evidence` : 'See the evidence'}</LinkButton>
  );
  return (
    <Card title="Findings" link={link}>
      <Loaded query={query}>
        {({ calls }) => {
          if (wasteful.length === 0) {
            return (
              <p class="muted">
                {calls > 0 ? `No waste was found in ${plural(calls, 'call')}.` : 'No call has been answered.'}
              </p>
            );
          }
          return (
            <ul class="overview-lines">
              {wasteful.slice(0, LISTED_FINDINGS).map((finding, at) => (
                <Line
                  key={finding.id}
                  finding={finding}
                  fix={fixes.value?.[finding.id]}
                  isShared={wasteful.findIndex((other) => changesOf(other) === changesOf(finding)) < at}
                  onWhatIf={showWhatIf}
                />
              ))}
            </ul>
          );
        }}
      </Loaded>
      {Math.abs(gap) > ROUGH_SHARE && (
        <Note tone="warning">
          These savings are rough: the simulation of the run as it was is {formatShare(Math.abs(gap))}{' '}
          {gap < 0 ? 'below' : 'above'} its bill.
        </Note>
      )}
      {fixes.error && <Note tone="error">The fixes could not be priced. {fixes.error}</Note>}
    </Card>
  );
}

interface LineProps {
  finding: Finding;
  fix?: Fix;
  /** An earlier line has the same fix, and its saving is that of both. */
  isShared: boolean;
  onWhatIf: (changes: Changes) => void;
}

function Line({ finding, fix, isShared, onWhatIf }: LineProps) {
  const [first] = finding.evidence;
  const [icon, kind] = lookOf(finding);
  const helps = fix?.saving && fix.saving > 0 ? fix : undefined;
  return (
    <li data-kind={kind}>
      <Icon name={icon} class="lead" />
      <span class="overview-line">{finding.title}</span>
      {helps && !isShared ? (
        <span class="overview-saving" title="From a simulation of the whole run with the fix">
          {nameChanges(helps.changes)} saves about <b class="strong">{formatUsd(helps.saving)}</b>
        </span>
      ) : (
        <span class="overview-saving muted">{amountOf(finding) && `cost about ${amountOf(finding)}`}</span>
      )}
      {helps && !isShared ? (
        <LinkButton title={`What if ${describeChanges(helps.changes)}?`} onClick={() => onWhatIf(helps.changes)}>
          What if…
        </LinkButton>
      ) : (
        first && (
          <LinkButton title="Show it in Context" onClick={() => showInContext(first.selection)}>
            Call {first.call}
          </LinkButton>
        )
      )}
    </li>
  );
}

export function Forgotten({ query, hasText }: { query: QueryState<FindingsView>; hasText: boolean }) {
  const lost = query.value?.findings.find(isLoss);
  const more = (lost?.evidenceCount ?? 0) - LISTED_LOSSES;
  const link =
    more > 0 ? (
      <LinkButton onClick={showAll}>{more} more</LinkButton>
    ) : (
      hasText && <LinkButton onClick={() => setFocus({ tab: 'search' })}>Trace a phrase</LinkButton>
    );
  return (
    <Card title="Forgotten" link={link}>
      <Loaded query={query}>
        {() =>
          lost ? (
            <ul class="overview-lines">
              {lost.evidence.slice(0, LISTED_LOSSES).map(({ label, phrase }) => (
                <li key={label} data-kind={lookOf(lost)[1]}>
                  <Icon name={lookOf(lost)[0]} class="lead" />
                  <span class="overview-line overview-line-wide">{label}</span>
                  {phrase !== undefined && <WhyLink phrase={phrase} />}
                </li>
              ))}
            </ul>
          ) : (
            <p class="muted">
              {hasText
                ? 'No instruction, name or number of the user’s was found to be lost.'
                : 'This is not known, since the session holds no text of its requests.'}
            </p>
          )
        }
      </Loaded>
    </Card>
  );
}
