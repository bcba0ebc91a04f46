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
