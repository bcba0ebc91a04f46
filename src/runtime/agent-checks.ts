import { checkSkill, isSkillFile } from '../agent/check-skill.ts';
import { findUnissuedReferences } from '../agent/citations/references.ts';
import type { AgentChecks } from '../core/log/agent-state.ts';

export const agentChecks: AgentChecks = { isSkillFile, checkSkill, findUnissuedReferences };
