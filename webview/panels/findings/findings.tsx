import './findings.css';
import { useState } from 'preact/hooks';
import type { Finding } from '../../../src/core/answers/findings/finding.ts';
import type { Changes, Fix } from '../../../src/core/answers/what-if/views.ts';
import { describeChanges, describeSaving } from '../../../src/core/text/savings.ts';
import { useQuery } from '../../bridge/index.ts';
import { EditedMark, Empty, formatShare, formatUsd, Icon, LinkButton, Loaded, plural } from '../../ui/index.ts';
import type { PanelProps } from '../props.ts';
import { useShowWhatIf } from '../what-if/choices.ts';
import { amountOf, lookOf, WhyLink } from './finding-parts.tsx';
import { showInContext } from './show-in-context.ts';

const FIRST_EVIDENCE = 3;
/** Each miss is a paragraph, and those of one cause read alike. */
const FIRST_CACHE_MISSES = 1;

export function Findings({ sessionId }: PanelProps) {
  const query = useQuery('findings.list', { sessionId });
  const fixes = useQuery('whatif.findings', { sessionId }).value;
  const showWhatIf = useShowWhatIf(sessionId);
  const isSecondHand = useQuery('session.status', { sessionId }).value?.isSecondHand;
  return (
    <Loaded query={query}>
      {({ calls, usd, findings }) => {
        if (findings.length === 0) {
          return (
            <Empty
              icon={calls > 0 ? 'pass' : 'lightbulb'}
              title={calls > 0 ? `Nothing to report in ${plural(calls, 'call')}` : 'No call has ended yet'}
            >
              This looks for things that the agent forgot, unused schemas, results sent again and again, the same
              content twice, repeated calls, broken caches, output cut at the limit and a window nearly full.
              {isSecondHand && ' It cannot look in what a log or trace leaves out, such as schemas.'}
            </Empty>
          );
        }
        return (
          <div class="findings">
            <p class="findings-summary muted">
              {plural(findings.length, 'finding')} in {plural(calls, 'call')}
              {usd !== null && ` that cost ${formatUsd(usd)}`}. Amounts are estimates at the rates paid, and may
              overlap.
            </p>
            {findings.map((finding) => (
              <FindingCard
                key={finding.id}
                finding={finding}
                billUsd={usd}
                fix={fixes?.[finding.id]}
                onWhatIf={showWhatIf}
              />
            ))}
          </div>
        );
      }}
    </Loaded>
  );
}

interface CardProps {
  finding: Finding;
  billUsd: number | null;
  fix?: Fix;
  onWhatIf: (changes: Changes) => void;
}

function FindingCard({ finding, billUsd, fix, onWhatIf }: CardProps) {
  const { title, detail, advice, evidence, evidenceCount, usd } = finding;
  const [showsAll, setShowsAll] = useState(false);
  const [icon, kind] = lookOf(finding);
  const firstCount = finding.kind === 'broken-cache' ? FIRST_CACHE_MISSES : FIRST_EVIDENCE;
  const listed = showsAll ? evidence : evidence.slice(0, firstCount);
  const rest = evidenceCount - listed.length;
  return (
    <article class="finding" data-kind={kind} aria-label={title}>
      <Icon name={icon} class="lead" />
      <h2 class="title">{title}</h2>
      <b class="title number">{amountOf(finding)}</b>
      <p class="muted">{detail}</p>
      <span class="number muted">{usd && billUsd ? `${formatShare(usd / billUsd)} of the bill` : ''}</span>
      <ul class="finding-evidence">
        {listed.map((each) => (
          <li key={`${each.call} ${each.selection.row} ${each.label}`}>
            <LinkButton title="Show it in Context" onClick={() => showInContext(each.selection)}>
              call {each.call}
            </LinkButton>
            <span>
              {each.edited && <EditedMark />} {each.label}{' '}
              {each.phrase !== undefined && <WhyLink phrase={each.phrase} />}
            </span>
            <span class="number muted">{amountOf(each)}</span>
          </li>
        ))}
        {evidenceCount > firstCount && (
          <li class="finding-more muted">
            <LinkButton onClick={() => setShowsAll(!showsAll)}>{showsAll ? 'Show fewer' : `${rest} more`}</LinkButton>
            {showsAll && rest > 0 && `${rest} smaller ones are not listed.`}
          </li>
        )}
      </ul>
      <p class="finding-advice">
        <b>What to do.</b> {advice}
      </p>
      {fix && (
        <p class="finding-advice">
          <LinkButton onClick={() => onWhatIf(fix.changes)}>What if {describeChanges(fix.changes)}?</LinkButton>{' '}
          {fix.saving !== null && fix.saving !== 0 && (
            <span class="muted">In a simulation, that {describeSaving(fix.saving)}.</span>
          )}
        </p>
      )}
    </article>
  );
}
