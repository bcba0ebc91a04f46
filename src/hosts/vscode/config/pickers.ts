/** One quick pick for each thing that can be set, for a session or as a default. */
import * as vscode from 'vscode';
import { PARTS, type Part, type Rule } from '../../../core/log/config.ts';
import { FULL_PARTS, LEAN_PARTS } from '../../../core/text/lean.ts';
import { plainText } from '../../../core/text/plain-text.ts';
import { connectionItem, testConnection } from '../connections/commands.ts';
import { askModel } from '../connections/connect.ts';
import type { Extension } from '../extension.ts';
import { showMenu } from '../quick-input.ts';
import type { Scope } from './scope.ts';

const PART_ITEMS: Record<Part, { label: string; description: string }> = {
  plan: { label: 'Plan', description: 'A to-do list that the agent keeps' },
  subagents: { label: 'Subagents', description: 'Readers and a critic, each with a context of its own' },
  skills: { label: 'Skills', description: 'Instructions that are read only when needed' },
  memory: { label: 'Memory', description: '/memories/, which outlives the session' },
  research: { label: 'Research tools', description: 'Search, read and cite papers' },
  images: { label: 'Image generation', description: 'Needs a connection that offers images' },
  questions: { label: 'Questions', description: 'The agent may ask you' },
  browser: { label: 'Browser', description: 'Open and work web pages' },
};

const RULES: Record<Rule, { icon: string; label: string; description: string }> = {
  allow: { icon: 'pass', label: 'Allow', description: 'Runs without asking' },
  ask: { icon: 'question', label: 'Ask', description: 'Waits for your approval' },
  deny: { icon: 'circle-slash', label: 'Deny', description: 'Never runs; the model is told so' },
};

export async function pickHarness(scope: Scope): Promise<void> {
  await showMenu(`Harness · ${scope.name}`, 'It takes effect from the next turn', [
    { label: '$(layers) Full', description: 'Every part on', run: () => scope.write({ parts: FULL_PARTS }) },
    {
      label: '$(files) Lean',
      description: 'Only its files, to fit a window of 4k',
      run: () => scope.write({ parts: LEAN_PARTS }),
    },
    { label: '$(extensions) Choose Parts…', run: () => pickParts(scope) },
  ]);
}

export async function pickParts(scope: Scope): Promise<void> {
  const { parts } = await scope.read();
  const items = PARTS.map((part) => ({ ...PART_ITEMS[part], part, picked: parts[part] }));
  const picked = await vscode.window.showQuickPick(items, {
    title: `Parts · ${scope.name}`,
    placeHolder: 'Switch a part off to see what it costs and what it buys. It takes effect from the next turn.',
    canPickMany: true,
  });
  if (!picked) return;
  const changed = items.filter((item) => picked.includes(item) !== parts[item.part]);
  if (changed.length > 0)
    await scope.write({ parts: Object.fromEntries(changed.map(({ part }) => [part, !parts[part]])) });
}

export async function pickPolicy(scope: Scope, ext: Extension): Promise<void> {
  const title = `Tool Policy · ${scope.name}`;
  const { policy } = await scope.read();
  const sessionId = scope.sessionId ?? ext.focus.current.sessionId;
  const seen = sessionId === null ? [] : await ext.client.query('transcript.toolNames', { sessionId });
  const fallback = policy['*'] ?? 'allow';
  const ruleOf = (tool: string) => (Object.hasOwn(policy, tool) ? policy[tool] : undefined);

  async function pickRule(tool: string): Promise<void> {
    const set = (rule: Rule | null) => () => scope.write({ policy: { [tool]: rule } });
    const items = Object.entries(RULES).map(([rule, { icon, label, description }]) => ({
      label: `$(${icon}) ${label}`,
      description,
      run: set(rule as Rule),
    }));
    const inherit = { label: '$(discard) As every other tool', description: fallback, run: set(null) };
    await showMenu(title, plainText(tool), tool !== '*' && ruleOf(tool) ? [...items, inherit] : items);
  }
  async function nameTool(): Promise<void> {
    const tool = (await vscode.window.showInputBox({ title, prompt: 'The tool’s name' }))?.trim();
    if (tool) await pickRule(tool);
  }

  const tools = [...new Set(['*', ...Object.keys(policy), ...seen])].sort();
  await showMenu(title, 'Pick a tool. Its rule binds subagents too.', [
    ...tools.map((tool) => ({
      label: `$(${RULES[ruleOf(tool) ?? fallback].icon}) ${tool === '*' ? 'Every other tool' : plainText(tool)}`,
      description: ruleOf(tool) ?? `${fallback}, as every other tool`,
      run: () => pickRule(tool),
    })),
    { label: '$(add) Another Tool…', alwaysShow: true, run: nameTool },
  ]);
}

export async function pickModel(scope: Scope, ext: Extension): Promise<void> {
  const title = `Model · ${scope.name}`;
  const config = await scope.read();
  const connections = (await ext.client.query('connections.list', {})).filter(({ offers }) =>
    offers.includes('completions'),
  );
  async function connectAndUse(): Promise<void> {
    const id = await vscode.commands.executeCommand<string | undefined>('agentXray.connect');
    const added = (await ext.client.query('connections.list', {})).find((listed) => listed.id === id);
    if (added?.offers.includes('completions')) await scope.write({ connectionId: added.id });
  }
  await showMenu(title, 'Pick a connection', [
    ...connections.map((connection) => ({
      ...connectionItem(connection),
      async run() {
        const current = (config.connectionId === connection.id && config.model) || connection.model;
        const { models } = await testConnection(ext, connection);
        const model = await askModel(title, [...new Set([current, ...models])], current);
        if (model !== undefined) await scope.write({ connectionId: connection.id, model });
      },
    })),
    { label: '$(add) Connect a Model…', run: connectAndUse },
  ]);
}

export async function pickLimits(scope: Scope): Promise<void> {
  const title = `Limits · ${scope.name}`;
  const { limits } = await scope.read();
  const stepsPerTurn = await askNumber(
    title,
    'Pause and ask after this many steps in one turn',
    limits.stepsPerTurn,
    'whole',
  );
  if (!stepsPerTurn) return;
  const usdPerTurn = await askNumber(
    title,
    'Pause and ask once a turn has cost this many US dollars',
    limits.usdPerTurn,
    'any',
  );
  if (usdPerTurn) await scope.write({ limits: { stepsPerTurn, usdPerTurn } });
}

export async function pickThreshold(scope: Scope): Promise<void> {
  const prompt = 'Compact when a request reaches this many tokens. Leave it empty to go by the model’s window';
  const { compactAtTokens: current } = await scope.read();
  const compactAtTokens = await askNumber(`Compaction · ${scope.name}`, prompt, current, 'whole-or-empty');
  if (compactAtTokens !== undefined) await scope.write({ compactAtTokens });
}

/** Null is an empty answer, and undefined is none. */
async function askNumber(
  title: string,
  prompt: string,
  current: number | null,
  takes: 'any' | 'whole' | 'whole-or-empty',
): Promise<number | null | undefined> {
  const text = await vscode.window.showInputBox({
    title,
    prompt,
    value: String(current ?? ''),
    validateInput(typed) {
      const value = Number(typed);
      if (takes === 'whole-or-empty' && typed.trim() === '') return undefined;
      if (takes === 'any')
        return Number.isFinite(value) && value > 0 ? undefined : 'Enter a number above 0, such as 0.5.';
      return Number.isSafeInteger(value) && value > 0 ? undefined : 'Enter a whole number above 0, in digits only.';
    },
  });
  if (text === undefined) return undefined;
  return text.trim() === '' ? null : Number(text);
}
