import { UserError } from '../../../core/log/user-error.ts';
import type { PluginView, SlashCommand } from '../../../core/protocol/queries.ts';
import { KERNEL_SCOPE, type Store } from '../../store/store.ts';
import type { LoadedPlugin } from './load-plugin.ts';
import { fillTemplate, BUILT_IN_NAME, type Command, type Plugin, type TextFiles } from './plugin.ts';
import { readFolder } from './plugin-files.ts';

type Installed = Plugin & { enabled: boolean };

function skillOf(path: string): string | undefined {
  return /^skills\/([^/]+)\//.exec(path)?.[1];
}

/** Installed plugins are kept in the store, so each change is one transaction and every daemon sees it. */
export class Plugins {
  readonly #store: Store;
  readonly #builtInFolder: string;
  #builtInFiles: TextFiles | undefined;

  constructor(store: Store, builtInFolder: string) {
    this.#store = store;
    this.#builtInFolder = builtInFolder;
  }

  install({ plugin, skillFiles }: LoadedPlugin): void {
    const { name } = plugin;
    if (name === BUILT_IN_NAME) throw new UserError('invalid', `A plugin cannot be named ${BUILT_IN_NAME}.`);
    if (this.#store.values.get(KERNEL_SCOPE, `plugin/${name}`)) {
      throw new UserError('conflict', `A plugin named ${name} is installed already. Remove it first.`);
    }
    this.#store.values.set(KERNEL_SCOPE, `plugin/${name}`, { ...plugin, enabled: false });
    this.#store.values.set(KERNEL_SCOPE, `plugin-files/${name}`, skillFiles);
  }

  setEnabled(name: string, enabled: boolean): void {
    this.#store.values.set(KERNEL_SCOPE, `plugin/${name}`, { ...this.#editable(name), enabled });
  }

  remove(name: string): void {
    this.#editable(name);
    this.#store.values.delete(KERNEL_SCOPE, `plugin/${name}`);
    this.#store.values.delete(KERNEL_SCOPE, `plugin-files/${name}`);
  }

  async list(): Promise<PluginView[]> {
    const { parseContributions } = await import('./parse-plugin.ts');
    const builtIn: Installed = {
      name: BUILT_IN_NAME,
      description: 'The skills that come with Agent X-ray.',
      enabled: true,
      ...parseContributions(this.#builtIn()),
    };
    const owners = this.#skillOwners();
    return [builtIn, ...this.#installed()].map((plugin) => {
      const shadowed = plugin.skills.filter(({ name }) => (owners.get(name) ?? plugin.name) !== plugin.name);
      const clashes = shadowed.map(
        ({ name }) => `The skill ${name} is not used: ${owners.get(name)} has one so named.`,
      );
      return {
        ...plugin,
        builtIn: plugin === builtIn,
        commands: plugin.commands.map(({ name, description }) => ({ name, description, plugin: plugin.name })),
        problems: [...plugin.problems, ...clashes],
      };
    });
  }

  /** A name that two enabled plugins share is listed as `plugin:command`. */
  commands(): SlashCommand[] {
    const all = this.#enabledCommands();
    return all.map(({ name, description, plugin }) => {
      const isShared = all.some((other) => other.name === name && other.plugin !== plugin);
      return { name: isShared ? `${plugin}:${name}` : name, description, plugin };
    });
  }

  /** Any other text comes back as it is, since a prompt may well start with a path. */
  expandCommand(text: string): string {
    const typed = /^\s*\/([\w:-]+)(?=\s|$)/.exec(text);
    if (!typed) return text;
    const found = this.#enabledCommands().filter(({ name, plugin }) =>
      [name, `${plugin}:${name}`].includes(typed[1] ?? ''),
    );
    if (found.length > 1) {
      const choices = found.map(({ name, plugin }) => `/${plugin}:${name}`).join(' or ');
      throw new UserError('invalid', `Several plugins have that command. Use ${choices}.`);
    }
    if (!found[0]) return text;
    const prompt = fillTemplate(found[0].template, text.slice(typed[0].length).trim());
    if (!prompt.trim()) throw new UserError('invalid', `/${typed[1]} needs some text after it.`);
    return prompt;
  }

  /** The files of the built-in and enabled skills, by paths such as `/skills/NAME/SKILL.md`. */
  skills(): TextFiles {
    const owners = this.#skillOwners();
    const files: TextFiles = {};
    for (const owner of new Set(owners.values())) {
      const stored =
        owner === BUILT_IN_NAME ? this.#builtIn() : this.#store.values.get(KERNEL_SCOPE, `plugin-files/${owner}`);
      for (const [path, text] of Object.entries((stored ?? {}) as TextFiles)) {
        if (owners.get(skillOf(path) ?? '') === owner) files[`/${path}`] = text;
      }
    }
    return files;
  }

  /** Of two skills with one name the built-in wins, and then the plugin whose name sorts first. */
  #skillOwners(): Map<string, string> {
    const owners = new Map<string, string>();
    for (const name of Object.keys(this.#builtIn()).flatMap((path) => skillOf(path) ?? []))
      owners.set(name, BUILT_IN_NAME);
    for (const plugin of this.#enabled()) {
      for (const { name } of plugin.skills) if (!owners.has(name)) owners.set(name, plugin.name);
    }
    return owners;
  }

  #builtIn(): TextFiles {
    return (this.#builtInFiles ??= readFolder(this.#builtInFolder).files);
  }

  #installed(): Installed[] {
    return this.#store.values.list(KERNEL_SCOPE, 'plugin/').map(({ value }) => value as Installed);
  }

  #enabled(): Installed[] {
    return this.#installed().filter(({ enabled }) => enabled);
  }

  #enabledCommands(): (Command & { plugin: string })[] {
    return this.#enabled().flatMap(({ name, commands }) => commands.map((command) => ({ ...command, plugin: name })));
  }

  #editable(name: string): Installed {
    if (name === BUILT_IN_NAME) {
      throw new UserError('invalid', "The built-in skills cannot be changed. Turn a session's skills off instead.");
    }
    const plugin = this.#store.values.get(KERNEL_SCOPE, `plugin/${name}`);
    if (!plugin) throw new UserError('not-found', `No plugin named ${name} is installed.`);
    return plugin as Installed;
  }
}
