/** How a finding looks, in Findings and in Overview. */
import type { Finding, Waste } from '../../../src/core/answers/findings/finding.ts';
import { setFocus, useViewState } from '../../bridge/index.ts';
import { formatCost, formatTokens, LinkButton } from '../../ui/index.ts';

/** An icon, and the colour that the thing has in the other panels. */
const LOOKS: Record<string, [icon: string, kind: string]> = {
  'unused-schemas': ['json', 'schema'],
  'resent-results': ['history', 'tool'],
  'duplicate-content': ['copy', 'user'],
  'repeated-requests': ['sync', 'model'],
  'repeated-tool-calls': ['sync', 'tool'],
  'broken-cache': ['debug-disconnect', 'system'],
  forgetting: ['eye-closed', 'compaction'],
  'cut-output': ['warning', 'error'],
  'full-window': ['dashboard', 'error'],
};

export function lookOf({ kind }: Finding): [icon: string, kind: string] {
  return LOOKS[kind] ?? ['lightbulb', 'model'];
}

export function WhyLink({ phrase }: { phrase: string }) {
  const [, setPhrase] = useViewState('search.phrase', '');
  const show = () => {
    setPhrase(phrase);
    setFocus({ tab: 'search' });
  };
  return (
    <LinkButton title="Trace it in Search" onClick={show}>
      Why?
    </LinkButton>
  );
}

export function amountOf(waste: Waste): string {
  if (waste.tokens === 0) return '';
  return waste.usd === null ? `${formatTokens(waste.tokens)} tokens` : formatCost(waste);
}
