import type { Figure } from '../../../src/core/views/events/views.ts';
import { formatBytes, formatCount, formatDuration, formatTokens, formatUsd } from '../../ui/index.ts';

export function formatFigure(figure: Figure | undefined): string {
  if (typeof figure !== 'object') return figure ?? '';
  switch (figure.unit) {
    case 'flow':
      return `${formatTokens(figure.from)} → ${figure.estimated ? '~' : ''}${formatTokens(figure.to)}`;
    case 'spent':
      return `${formatTokens(figure.amount)} spent`;
    case 'tokens':
      return formatCount(figure.amount);
    case 'ms':
      return formatDuration(figure.amount);
    case 'usd':
      return formatUsd(figure.amount);
    case 'bytes':
      return formatBytes(figure.amount ?? 0);
  }
}

export function explainFigure(figure: Figure | undefined): string | undefined {
  if (typeof figure !== 'object') return undefined;
  if (figure.unit !== 'flow') return undefined;
  const [from, to] = [formatCount(figure.from), formatCount(figure.to)];
  return figure.estimated ? `Spent ${from} tokens, and returned about ${to}` : `${from} tokens in, ${to} out`;
}
