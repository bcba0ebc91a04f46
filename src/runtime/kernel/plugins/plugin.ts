/** A plugin is data. It is read once, when it is installed, and what was read is all that is ever used. */

/** Text by path inside the plugin, with forward slashes. */
export type TextFiles = Record<string, string>;

export type Command = { name: string; description: string; template: string };
export type Skill = { name: string; description: string };

export type Plugin = {
  name: string;
  description: string;
  version?: string;
  source?: string;
  commands: Command[];
  skills: Skill[];
  /** What was left out, and why. */
  problems: string[];
};

export const BUILT_IN_NAME = 'built-in';

/** The second is where Claude Code keeps it; commands and skills are laid out alike. */
export const MANIFEST_PATHS = ['plugin.json', '.claude-plugin/plugin.json'];
export const CONTENT_FOLDERS = ['commands', 'skills'];

const PLACEHOLDER = /\$(\$|ARGUMENTS\b|[1-9](?![\d]|[.,]\d))/g;

function splitWords(text: string): string[] {
  return [...text.matchAll(/"([^"]*)"|\S+/g)].map(([word, quoted]) => quoted ?? word);
}

/**
 * `$ARGUMENTS` is all that follows the command, `$1` to `$9` are its words and `$$` is a dollar sign. It takes one
 * pass, so nothing in the arguments is expanded in its turn. Arguments that have no place are added at the end.
 */
export function fillTemplate(template: string, args: string): string {
  const words = splitWords(args);
  let isPlaced = false;
  const filled = template.replace(PLACEHOLDER, (_, name: string) => {
    if (name === '$') return '$';
    isPlaced = true;
    return name === 'ARGUMENTS' ? args : (words[Number(name) - 1] ?? '');
  });
  return isPlaced || !args ? filled : `${filled}\n\n${args}`;
}
