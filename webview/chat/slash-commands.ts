import type { SlashCommand } from '../../src/protocol/queries.ts';

export interface Suggestion {
  name: string;
  description: string;
  /** The editor command that it runs at once. A plugin's command has none, and is sent as a prompt. */
  command?: string;
}

const BUILT_IN: Suggestion[] = [
  { name: 'browser', description: 'Show the agent’s browser', command: 'agentXray.openBrowser' },
  { name: 'browser close', description: 'Close this session’s browser', command: 'agentXray.closeBrowser' },
  { name: 'browser status', description: 'Check that the browser works', command: 'agentXray.browserStatus' },
  { name: 'compact', description: 'Replace the older messages with a summary', command: 'agentXray.compact' },
  { name: 'limits', description: 'Set the steps and spend of a turn', command: 'agentXray.setLimits' },
  { name: 'model', description: 'Choose the model', command: 'agentXray.chooseModel' },
  { name: 'new', description: 'Start a new session', command: 'agentXray.newSession' },
  { name: 'parts', description: 'Switch the agent’s parts on and off', command: 'agentXray.chooseParts' },
  { name: 'plugins', description: 'Install and enable plugins', command: 'agentXray.managePlugins' },
  { name: 'policy', description: 'Allow, ask or deny per tool', command: 'agentXray.setPolicy' },
  { name: 'xray', description: 'Open the X-ray panel', command: 'agentXray.openPanel' },
];

/** A plugin cannot take a built-in command's name. */
export function suggest(draft: string, plugins: SlashCommand[]): Suggestion[] {
  const typed = /^\/(\S*|browser \S*)$/.exec(draft)?.[1]?.toLowerCase();
  if (typed === undefined) return [];
  const fromPlugins = plugins
    .filter(({ name }) => !builtIn(`/${name}`))
    .map(({ name, description, plugin }) => ({ name, description: `${description} · ${plugin}` }));
  return [...fromPlugins, ...BUILT_IN]
    .filter(({ name }) => name.toLowerCase().startsWith(typed))
    .sort((a, b) => a.name.localeCompare(b.name));
}

export function builtIn(draft: string): string | undefined {
  return BUILT_IN.find(({ name }) => draft.trim() === `/${name}`)?.command;
}
