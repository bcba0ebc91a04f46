import { type Env, expandTilde } from '../../paths.ts';
import { parsePlugin } from './parse-plugin.ts';
import type { Plugin, TextFiles } from './plugin.ts';
import { readFolder } from './plugin-files.ts';
import { readGit, withoutUserInfo } from './read-git.ts';

export interface LoadedPlugin {
  plugin: Plugin;
  /** The files of its valid skills. */
  skillFiles: TextFiles;
}

/** A scheme, a remote helper (`ext::`) or `user@host:`. A Windows drive has only one letter before its colon. */
const LOOKS_REMOTE = /^([a-z][\w+.-]+:[/:]|[^/\\\s]+@[^/\\\s]+:)/i;

/** Reads and checks a plugin from a folder or git URL, and changes nothing. */
export async function loadPlugin(given: string, env: Env): Promise<LoadedPlugin> {
  const isRemote = LOOKS_REMOTE.test(given);
  const source = isRemote ? withoutUserInfo(given) : expandTilde(given, env);
  const { files, problems } = isRemote ? await readGit(given, env) : readFolder(source);
  const plugin = parsePlugin(files);
  const isSkillFile = (path: string) => plugin.skills.some(({ name }) => path.startsWith(`skills/${name}/`));
  return {
    plugin: { ...plugin, source, problems: [...problems, ...plugin.problems] },
    skillFiles: Object.fromEntries(Object.entries(files).filter(([path]) => isSkillFile(path))),
  };
}
