import * as vscode from 'vscode';
import { PARTS } from '../../../core/log/config.ts';
import { connectionOf } from '../../../core/protocol/connections.ts';
import { formatCount, formatUsd } from '../../../core/text/format.ts';
import { isLean } from '../../../core/text/lean.ts';
import { plainText } from '../../../core/text/plain-text.ts';
import type { Extension } from '../extension.ts';
import { showMenu } from '../quick-input.ts';
import { pickHarness, pickLimits, pickModel, pickParts, pickPolicy, pickThreshold } from './pickers.ts';
import { defaultsScope, type Scope, shownScope } from './scope.ts';

export function registerConfiguration(ext: Extension): void {
  ext.command('agentXray.configureSession', () => configure(ext, shownScope(ext)));
  ext.command('agentXray.configureDefaults', () => configure(ext, defaultsScope(ext)));
  ext.command('agentXray.chooseModel', () => pickModel(shownScope(ext), ext));
  ext.command('agentXray.chooseParts', () => pickParts(shownScope(ext)));
  ext.command('agentXray.setPolicy', () => pickPolicy(shownScope(ext), ext));
  ext.command('agentXray.setLimits', () => pickLimits(shownScope(ext)));
  ext.command('agentXray.setCompactionThreshold', () => pickThreshold(shownScope(ext)));
  ext.command('agentXray.openSettings', (name?: unknown) =>
    vscode.commands.executeCommand(
      'workbench.action.openSettings',
      `agentXray.${typeof name === 'string' ? name : ''}`,
    ),
  );
}

async function configure(ext: Extension, scope: Scope): Promise<void> {
  const [config, connections] = await Promise.all([scope.read(), ext.client.query('connections.list', {})]);
  const { parts, policy, limits, compactAtTokens } = config;
  const connection = connectionOf(config, connections);
  const off = PARTS.filter((part) => !parts[part]);
  const rules = Object.entries(policy).filter(([, rule]) => rule !== 'allow');

  const item = (label: string, description: string, pick: (scope: Scope, ext: Extension) => Promise<void>) => ({
    label,
    description: plainText(description),
    run: () => pick(scope, ext),
  });
  const defaults = item('$(settings-gear) Defaults for New Sessions…', '', () => configure(ext, defaultsScope(ext)));
  await showMenu(`Configure · ${scope.name}`, 'Pick what to change', [
    item(
      '$(sparkle) Model',
      connection ? `${config.model ?? connection.model} · ${connection.name}` : 'none',
      pickModel,
    ),
    item(
      '$(extensions) Harness',
      isLean(config) ? 'lean: every part off' : off.length === 0 ? 'full: every part on' : `off: ${off.join(', ')}`,
      pickHarness,
    ),
    item(
      '$(shield) Tool Policy',
      rules.map(([tool, rule]) => `${tool}: ${rule}`).join(', ') || 'all allowed',
      pickPolicy,
    ),
    item('$(dashboard) Limits', `${limits.stepsPerTurn} steps or ${formatUsd(limits.usdPerTurn)} a turn`, pickLimits),
    item(
      '$(fold) Compaction',
      compactAtTokens ? `at ${formatCount(compactAtTokens)} tokens` : 'by the model’s window',
      pickThreshold,
    ),
    ...(scope.sessionId === undefined ? [] : [defaults]),
  ]);
}
