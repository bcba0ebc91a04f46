import { type BackendFactory, createSkillsMiddleware } from 'deepagents';
import type { AgentMiddleware } from 'langchain';
import { workspaceOf } from './channels.ts';
import { checkSkill, isSkillFile } from './check-skill.ts';
import { SKILLS_DIR, type SkillEntry } from './state.ts';

function scanSkills(bundled: Record<string, string>, state: unknown): SkillEntry[] {
  const { files } = workspaceOf(state);
  const paths = [...new Set([...Object.keys(bundled), ...Object.keys(files)])].filter(isSkillFile).sort();
  return paths.flatMap((path) => {
    const check = checkSkill(path, files[path]?.content ?? bundled[path] ?? '');
    return check.ok ? [check.skill] : [];
  });
}

/** The stock middleware scans once in a session's life. Scanning at each turn's start offers a new skill from the next. */
export function skillsMiddleware(backend: BackendFactory, bundled: Record<string, string>): AgentMiddleware {
  const beforeAgent = (state: unknown) => ({ skillsMetadata: scanSkills(bundled, state) });
  return Object.assign(createSkillsMiddleware({ backend, sources: [SKILLS_DIR] }), { beforeAgent });
}
