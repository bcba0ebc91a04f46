import { compact } from '../../src/core/protocol/compaction.ts';
import type { SlashCommand } from '../../src/core/protocol/queries.ts';
import { setLean, setModel, setRule, type Target } from '../../src/core/protocol/setting-commands.ts';
import { reachable } from '../../src/core/protocol/typed-line.ts';

/** Runs one of the editor's commands. */
type Open = (name: string) => undefined;

export interface BuiltIn {
  description: string;
  /** Absent where it takes no argument. */
  usage?: string;
  /** Whole arguments that are offered as it is typed, each with its description. */
  variants?: Record<string, string>;
  /** Returns what to say, if anything. */
  run(target: Target & { open: Open }, argument: string): Promise<string | undefined> | undefined;
}

export interface Suggestion {
  name: string;
  description: string;
  usage?: string;
  /** A plugin's command waits for its text. */
  runsAtOnce: boolean;
}

const BROWSER_COMMANDS = new Map([
  ['', 'openBrowser'],
  ['close', 'closeBrowser'],
  ['status', 'browserStatus'],
]);

export const BUILT_IN: Record<string, BuiltIn> = {
  browser: {
    description: 'Show the agent’s browser',
    usage: '',
    variants: { close: 'Close this session’s browser', status: 'Check that the browser works' },
    run({ open }, argument) {
      const name = BROWSER_COMMANDS.get(argument);
      if (!name) throw new Error('Write /browser, /browser status or /browser close.');
      return open(name);
    },
  },
  compact: {
    description: 'Replace the older messages with a summary',
    run({ client, sessionId }) {
      if (sessionId === null) throw new Error('There is nothing to compact yet.');
      return compact(client, sessionId);
    },
  },
  help: {
    description: 'Name the commands',
    run: () => Promise.resolve(`The commands are /${Object.keys(BUILT_IN).join(', /')}. Type / to see what each does.`),
  },
  lean: {
    description: 'Switch every part off, for a small window',
    usage: '',
    variants: { off: 'Go back to the full harness' },
    run: setLean,
  },
  limits: { description: 'Set the steps and spend of a turn', run: ({ open }) => open('setLimits') },
  model: {
    description: 'Choose the model',
    usage: '[MODEL]',
    run: (target, model) => (model ? setModel(target, model) : target.open('chooseModel')),
  },
  new: { description: 'Start a new session', run: ({ open }) => open('newSession') },
  parts: { description: 'Switch the agent’s parts on and off', run: ({ open }) => open('chooseParts') },
  plugins: { description: 'Install and enable plugins', run: ({ open }) => open('managePlugins') },
  policy: {
    description: 'Allow, ask or deny per tool',
    usage: '[TOOL RULE]',
    run: (target, argument) => (argument ? setRule(target, argument) : target.open('setPolicy')),
  },
  xray: { description: 'Open the X-ray panel', run: ({ open }) => open('openPanel') },
};

const OWN_SUGGESTIONS = Object.entries(BUILT_IN).flatMap(([name, { description, usage, variants = {} }]) => [
  { name, description, usage, runsAtOnce: true },
  ...Object.entries(variants).map(([word, about]) => ({
    name: `${name} ${word}`,
    description: about,
    runsAtOnce: true,
  })),
]);

export function suggest(draft: string, plugins: SlashCommand[]): Suggestion[] {
  // After a name and a space, Enter must run that command and not the first of its variants.
  if (!/^\/(\S*|\S+ \S+)$/.test(draft)) return [];
  const fromPlugins = reachable(plugins, BUILT_IN).map(({ name, description, plugin }) => ({
    name,
    description: `${description} · ${plugin}`,
    runsAtOnce: false,
  }));
  return [...fromPlugins, ...OWN_SUGGESTIONS]
    .filter(({ name }) => name.toLowerCase().startsWith(draft.slice(1).toLowerCase()))
    .sort((a, b) => a.name.localeCompare(b.name));
}
