/** Turns a plugin's files into what it contributes. A bad manifest is an error; a bad command or skill is left out. */
import { parse as parseYaml } from 'yaml';
import { z } from 'zod';
import { messageOf, UserError } from '../../../core/log/user-error.ts';
import { oneLine } from '../../../core/text/format.ts';
import { type Command, MANIFEST_PATHS, type Plugin, type Skill, type TextFiles } from './plugin.ts';

const MAX_HEADER_CHARS = 16 << 10;
const MAX_DESCRIPTION_CHARS = 1024;

const name = z
  .string('is required, as text')
  .max(64, 'is longer than 64 characters')
  .regex(/^[a-z0-9]+([-_][a-z0-9]+)*$/, 'may hold only lower-case letters, digits and single hyphens');
const description = z
  .string('is required, as text')
  .max(MAX_DESCRIPTION_CHARS, `is longer than ${MAX_DESCRIPTION_CHARS} characters`)
  .transform((text) => oneLine(text, Infinity));

const manifestSchema = z.object(
  {
    name,
    description: description.default(''),
    version: z
      .string('must be text')
      .max(64)
      .transform((text) => oneLine(text, Infinity))
      .optional(),
  },
  'must be an object',
);
const skillSchema = z.object({ name, description: description.refine(Boolean, 'is empty') }, 'must be a mapping');
const commandSchema = z.object({ name, description: description.optional() });

function check<Output>(schema: z.ZodType<Output>, value: unknown): Output {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw new Error(`${issue?.path.length ? `its ${issue.path.join('.')}` : 'it'} ${issue?.message}`);
}

function splitFrontMatter(markdown: string): { fields: object; body: string } {
  const text = markdown.replace(/\r\n?/g, '\n');
  const match = /^---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|$)/.exec(text.slice(0, MAX_HEADER_CHARS));
  if (!match) return { fields: {}, body: text };
  const fields: unknown = parseYaml(match[1] ?? '', { maxAliasCount: 20, logLevel: 'error', prettyErrors: false });
  return { fields: typeof fields === 'object' && fields ? fields : {}, body: text.slice(match[0].length) };
}

function parseCommand(fileName: string, text: string): Command {
  const { fields, body } = splitFrontMatter(text);
  const command = check(commandSchema, { ...fields, name: fileName });
  const template = body.trim();
  if (!template) throw new Error('it has no prompt');
  const firstLine = oneLine(template.split('\n', 1).join('')).slice(0, 120);
  return { name: command.name, description: command.description ?? firstLine, template };
}

function parseSkill(folder: string, text: string): Skill {
  const skill = check(skillSchema, splitFrontMatter(text).fields);
  if (skill.name !== folder) throw new Error(`its name, ${skill.name}, is not that of its folder`);
  return skill;
}

export function parseContributions(files: TextFiles): Pick<Plugin, 'commands' | 'skills' | 'problems'> {
  const commands: Command[] = [];
  const skills: Skill[] = [];
  const problems: string[] = [];
  for (const [path, text] of Object.entries(files)) {
    const command = /^commands\/(.+)\.md$/.exec(path)?.[1];
    const skill = /^skills\/([^/]+)\/SKILL\.md$/.exec(path)?.[1];
    try {
      if (command) commands.push(parseCommand(command, text));
      if (skill) skills.push(parseSkill(skill, text));
    } catch (error) {
      problems.push(`${JSON.stringify(path)} was left out: ${oneLine(messageOf(error))}.`);
    }
  }
  return { commands, skills, problems };
}

export function parsePlugin(files: TextFiles): Plugin {
  const manifest = MANIFEST_PATHS.map((path) => files[path]).find((text) => text !== undefined);
  if (manifest === undefined) throw new UserError('invalid', 'This is not a plugin: it has no readable plugin.json.');
  try {
    return { ...check(manifestSchema, JSON.parse(manifest)), ...parseContributions(files) };
  } catch (error) {
    const reason = error instanceof SyntaxError ? `it is not JSON (${oneLine(error.message)})` : messageOf(error);
    throw new UserError('invalid', `plugin.json cannot be used: ${reason}.`, { cause: error });
  }
}
