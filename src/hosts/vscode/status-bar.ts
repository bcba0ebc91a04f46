/** The shown session's context gauge and cost, and a count of what waits in any session. */
import * as vscode from 'vscode';
import type { GaugeView } from '../../core/accounting/rows/views.ts';
import type { SessionRecord } from '../../core/protocol/queries.ts';
import { formatCalls } from '../../core/text/calls.ts';
import { isLogId } from '../../core/text/coding-agents.ts';
import { formatCost, formatCount, formatShare, formatTokens, formatUsd, plural } from '../../core/text/format.ts';
import { plainText } from '../../core/text/plain-text.ts';
import { API_PRICES } from '../../core/text/spend.ts';
import type { LedgerTotals } from '../../core/views/ledger/queries.ts';
import { coalesce } from './coalesce.ts';
import type { Extension } from './extension.ts';

const GAUGE_CELLS = 5;
const NOTE_CHARS = 400;
const NEARLY_FULL = 0.85;
const WARNING = new vscode.ThemeColor('statusBarItem.warningBackground');

export function registerStatusBar(ext: Extension): void {
  function createItem(id: string, name: string, priority: number, command: string, ...args: unknown[]) {
    const item = vscode.window.createStatusBarItem(id, vscode.StatusBarAlignment.Right, priority);
    item.name = `Agent X-ray: ${name}`;
    item.command = { title: name, command, arguments: args };
    ext.keep(item);
    return item;
  }
  const waiting = createItem('waiting', 'Waiting', 203, 'agentXray.showWaiting');
  const gauge = createItem('gauge', 'Context', 202, 'agentXray.openPanel', { tab: 'context' });
  const cost = createItem('cost', 'Cost', 201, 'agentXray.openPanel', { tab: 'ledger' });
  waiting.backgroundColor = WARNING;

  const refresh = coalesce(
    async () => {
      const record = ext.sessions.recordOf(ext.focus.current.sessionId);
      const about = record && { sessionId: record.id };
      showGauge(gauge, about ? await ext.client.query('context.gauge', about) : null);
      showCost(cost, about && (await ext.client.query('ledger.totals', about)), record);
    },
    (error) => {
      gauge.hide();
      cost.hide();
      ext.log.warn(`The status bar could not be updated: ${String(error)}`);
    },
  );

  ext.keep(
    ext.sessions.onChange(() => {
      showWaiting(waiting, ext.sessions.gates.length);
      refresh();
    }),
    ext.client.watch(({ topic }) => topic === 'kernel' && refresh()),
  );
}

function showWaiting(item: vscode.StatusBarItem, count: number): void {
  if (count === 0) return item.hide();
  item.text = `$(bell-dot) ${count} waiting`;
  item.tooltip = `The agent is waiting for you to decide ${plural(count, 'thing')}.`;
  item.show();
}

function showGauge(item: vscode.StatusBarItem, gauge: GaugeView | null): void {
  if (!gauge) return item.hide();
  const { tokens, cached, window, estimated, model, state } = gauge;
  const share = window === null ? 0 : tokens / window;
  const filled = Math.min(GAUGE_CELLS, Math.ceil(share * GAUGE_CELLS));
  const used = `${estimated ? '~' : ''}${formatTokens(tokens)}`;
  const bar = '▰'.repeat(filled) + '▱'.repeat(GAUGE_CELLS - filled);
  const icon = state === 'running' ? '$(loading~spin)' : '$(pulse)';
  item.text = window === null ? `${icon} ${used} tokens` : `${icon} ${bar} ${used} / ${formatTokens(window)}`;
  item.tooltip = [
    `The latest request to ${plainText(model, 80)}: ${formatCount(tokens)} tokens${estimated ? ', estimated' : ''}`,
    window === null ? 'The size of this model’s window is not known.' : `${formatShare(share)} of its window`,
    ...(estimated ? [] : [`${formatShare(cached / tokens)} read from the cache`]),
  ].join('\n');
  item.accessibilityInformation = { label: item.tooltip };
  item.backgroundColor = share >= NEARLY_FULL ? WARNING : undefined;
  item.show();
}

function showCost(item: vscode.StatusBarItem, totals: LedgerTotals | undefined, record?: SessionRecord): void {
  if (!totals || totals.calls + totals.unreadCount === 0) return item.hide();
  const notSpent = totals.spentUsd === 0 && totals.usd ? (record?.scripted ? ' scripted' : ' recorded') : '';
  const spent =
    record && isLogId(record.id) ? `. ${API_PRICES}` : `, of which ${formatUsd(totals.spentUsd)} was spent here`;
  const unread = totals.unreadCount > 0 ? ` $(warning) ${formatCount(totals.unreadCount)} unread` : '';
  item.text = (totals.usd === null ? 'cost unknown' : `${formatCost(totals)}${notSpent}`) + unread;
  item.tooltip = [
    `${formatCalls(totals)} in this session${spent}`,
    ...(totals.unpricedModels.length > 0
      ? [`The cost of ${plural(totals.unpricedCalls, 'call')} is not known. agentXray.prices sets a model’s price.`]
      : []),
    ...totals.notes.map((note) => plainText(note, NOTE_CHARS)),
  ].join('\n');
  item.show();
}
