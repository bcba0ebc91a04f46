import { parseDocument } from 'yaml';
import { oneLine } from './papers/paper.ts';
import type { SkillEntry } from './state.ts';

/** A skill that can be offered, perhaps with warnings, or the cause why it cannot. */
export type SkillCheck = { ok: true; skill: SkillEntry; warnings: string[] } | { ok: false; cause: string };

const MAX_NAME_LENGTH = 64;
const MAX_DESCRIPTION_LENGTH = 1024;
const MAX_FRONT_MATTER_LENGTH = 16_384;
const SKILL_PATH = /^\/skills\/([^/]+)\/SKILL\.md$/;

/** Whether a file is meant as a skill, even if it is misplaced or its name has the wrong case. */
export function isSkillFile(path: string): boolean {
  return /^\/skills\/(.*\/)?skill\.md$/i.test(path);
}

function parseYaml(source: string): { value: unknown } | { error: string } {
  try {
    const document = parseDocument(source, { logLevel: 'error', prettyErrors: false });
    const [error] = document.errors;
    if (!error) return { value: document.toJS() };
    const line = source.slice(0, error.pos[0]).split('\n').length + 1;
    return { error: `${error.message} (line ${line})` };
  } catch (error) {
    return { error: error instanceof Error ? error.message : String(error) };
  }
}

/** `description: Use when: …` is invalid YAML that other clients accept. */
function quoteColons(lines: string[]): string[] {
  return lines.map((line) => {
    const [, key, value] = /^([\w-]+): +([^\s"'|>[{].*)$/.exec(line) ?? [];
    return value?.includes(': ') ? `${key}: ${JSON.stringify(value)}` : line;
  });
}

function readFrontMatter(text: string): Record<string, unknown> | string {
  const [first, ...lines] = text.trimStart().split(/\r\n?|\n/);
  if (first?.trimEnd() !== '---') return 'It does not start with a line of ---, which opens the front matter.';
  const end = lines.findIndex((line) => line.trimEnd() === '---');
  if (end < 0) return 'Its front matter is never closed by a second line of ---.';
  const source = lines.slice(0, end);
  if (source.join('\n').length > MAX_FRONT_MATTER_LENGTH) return 'Its front matter is over 16,384 characters long.';
  const strict = parseYaml(source.join('\n'));
  const parsed = 'error' in strict ? parseYaml(quoteColons(source).join('\n')) : strict;
  if ('error' in parsed) return `Its front matter is not valid YAML: ${parsed.error}.`;
  const { value } = parsed;
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    return 'Its front matter needs the fields name and description.';
  }
  return value as Record<string, unknown>;
}

function nameWarnings(name: string, folder: string): string[] {
  if (name === '') return [`It has no name, so it goes by its folder's: ${folder}.`];
  const warnings: string[] = [];
  if (name !== folder) warnings.push(`Its name should be the same as its folder's: ${folder}.`);
  if (name.length > MAX_NAME_LENGTH) warnings.push(`Its name is over ${MAX_NAME_LENGTH} characters long.`);
  if (!/^[a-z0-9]+(-[a-z0-9]+)*$/.test(name)) warnings.push('Its name should be a-z, 0-9 and single inner hyphens.');
  return warnings;
}

function textOf(value: unknown): string {
  return typeof value === 'string' || typeof value === 'number' ? oneLine(String(value)) : '';
}

/** Reads a SKILL.md leniently, as the Agent Skills specification advises. It never throws. */
export function checkSkill(path: string, text: string): SkillCheck {
  const folder = SKILL_PATH.exec(path)?.[1];
  if (folder === undefined) return { ok: false, cause: 'A skill must be at /skills/NAME/SKILL.md, in that case.' };
  const fields = readFrontMatter(text);
  if (typeof fields === 'string') return { ok: false, cause: fields };
  const name = textOf(fields.name);
  const description = textOf(fields.description);
  if (description === '') return { ok: false, cause: 'Its front matter has no description, as plain text.' };
  const warnings = nameWarnings(name, folder);
  if (description.length > MAX_DESCRIPTION_LENGTH) warnings.push('Its description is cut at 1,024 characters.');
  const skill = {
    name: (name || folder).slice(0, MAX_NAME_LENGTH).toWellFormed(),
    description: description.slice(0, MAX_DESCRIPTION_LENGTH).toWellFormed(),
    path,
  };
  return { ok: true, skill, warnings };
}
