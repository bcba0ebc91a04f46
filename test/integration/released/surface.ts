/** All that a version offers by name, each with a JSON Schema of what it takes, so that one comparison serves for all. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import { z } from 'zod';

const VARIABLE = /\b(?:AGENT_XRAY|ANTHROPIC|GEMINI|GOOGLE|OPENAI|OPENALEX|OTEL)_[A-Z_]*[A-Z]\b/g;
const LOWER_BOUNDS = ['minimum', 'exclusiveMinimum', 'minLength', 'minItems'];
const UPPER_BOUNDS = ['maximum', 'exclusiveMaximum', 'maxLength', 'maxItems'];

export function sourceFiles(folder: string): string[] {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.ts'))
    .map((name) => join(folder, name));
}

/** `root` is a checkout, and the rest is what its source exports under these names. */
export function surfaceOf(root: string, { actions, sessionQueries, commands }): Record<string, object> {
  const program = new Command('agent-xray').enablePositionalOptions();
  for (const register of commands) register(program);
  const variables = sourceFiles(join(root, 'src')).flatMap((file) => readFileSync(file, 'utf8').match(VARIABLE) ?? []);
  return Object.fromEntries([
    ...program.commands.flatMap((command) => commandLine(command, 'agent-xray')),
    ...editorParts(JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'))),
    ...Object.entries(actions).map(([name, { params }]) => [`action ${name}`, schemaOf(params)]),
    ...Object.entries(actions).map(([name, { result }]) => [`result of ${name}`, fieldsOnly(schemaOf(result))]),
    ...Object.entries(sessionQueries).map(([name, { params }]) => [`query ${name}`, schemaOf(params)]),
    ...variables.toSorted().map((name) => [`variable ${name}`, {}]),
  ]);
}

function schemaOf(type: z.ZodType) {
  const { $schema: _, ...schema } = z.toJSONSchema(type, { io: 'input', unrepresentable: 'any' });
  return schema;
}

/** A result may gain fields that are always there. */
function fieldsOnly({ properties }) {
  return { properties };
}

function commandLine(command: Command, parent: string) {
  const name = `${parent} ${command.name()}`;
  const operands = command.registeredArguments.map((operand, place) => ({
    key: `argument ${place + 1}`,
    schema: { type: operand.variadic ? 'array' : 'string' },
    isRequired: operand.required,
  }));
  const flags = command.options.map((option) => ({
    key: option.long,
    schema: { type: option.isBoolean() ? 'boolean' : 'string', enum: option.argChoices, default: option.defaultValue },
    isRequired: option.mandatory,
  }));
  const all = [...operands, ...flags];
  const properties = Object.fromEntries(all.map(({ key, schema }) => [key, schema]));
  const required = all.filter(({ isRequired }) => isRequired).map(({ key }) => key);
  return [[name, { properties, required }], ...command.commands.flatMap((child) => commandLine(child, name))];
}

function editorParts({ publisher, name, contributes }) {
  const { commands, keybindings, views, menus, terminal, walkthroughs, configuration } = contributes;
  const names = [
    `extension ${publisher}.${name}`,
    ...commands.map(({ command }) => `editor command ${command}`),
    ...keybindings.map(({ command, key, mac = key }) => `key ${key} (${mac} on macOS) for ${command}`),
    ...Object.values(views).flatMap((list) => list.map(({ id }) => `view ${id}`)),
    // The palette's menu only hides commands.
    ...Object.entries(menus)
      .filter(([menu]) => menu !== 'commandPalette')
      .flatMap(([menu, items]) => items.map(({ command }) => `menu ${menu} with ${command}`)),
    ...terminal.profiles.map(({ id }) => `terminal profile ${id}`),
    ...walkthroughs.map(({ id }) => `walkthrough ${id}`),
  ];
  const settings = [configuration].flat().flatMap(({ properties }) => Object.entries(properties));
  const withoutProse = (key, value) => (/description|^order$/i.test(key) ? undefined : value);
  return [
    ...names.map((each) => [each, {}]),
    ...settings.map(([key, schema]) => [`setting ${key}`, JSON.parse(JSON.stringify(schema, withoutProse))]),
  ];
}

/** Each way in which today's schema refuses, or reads otherwise, what the released one took. */
export function narrowings(released, today, path: string): string[] {
  if (today === undefined) return [`${path} is gone`];
  if (typeof released === 'boolean' || typeof today === 'boolean') {
    return today === false && released !== false ? [`${path} is refused`] : [];
  }
  const [before, now] = [released, today].map((schema) => schema.anyOf ?? schema.oneOf);
  if (!before && !now) return [...ownNarrowings(released, today, path), ...innerNarrowings(released, today, path)];
  return (before ?? [released]).flatMap((form) => {
    const tries = (now ?? [today]).map((other) => narrowings(form, other, path));
    return tries.toSorted((a, b) => a.length - b.length)[0];
  });
}

function ownNarrowings(released, today, path: string): string[] {
  const lost = (before, now) => (now ? (before ?? ['everything']).filter((each) => !now.includes(each)) : []);
  const typesOf = ({ type }) => type && [type].flat();
  const valuesOf = (schema) => ('const' in schema ? [schema.const] : schema.enum);
  const refused = [...lost(typesOf(released), typesOf(today)), ...lost(valuesOf(released), valuesOf(today))];
  const differs = (key) => JSON.stringify(released[key]) !== JSON.stringify(today[key]);
  const changed = [
    ...LOWER_BOUNDS.filter((key) => today[key] > (released[key] ?? -Infinity)),
    ...UPPER_BOUNDS.filter((key) => today[key] < (released[key] ?? Infinity)),
    ...['pattern', 'format'].filter((key) => key in today && differs(key)),
    ...['default', 'scope'].filter((key) => key in released && differs(key)),
  ];
  return [
    ...refused.map((each) => `${path} no longer takes ${each}`),
    ...lost(today.required ?? [], released.required ?? []).map((key) => `${path} now needs ${key}`),
    ...changed.map((key) => `${path} has the ${key} ${JSON.stringify(today[key])}`),
  ];
}

function innerNarrowings(released, today, path: string): string[] {
  return [
    ...Object.entries(released.properties ?? {}).flatMap(([key, schema]) =>
      narrowings(schema, today.properties?.[key], `${path}: ${key}`),
    ),
    ...['items', 'propertyNames', 'additionalProperties']
      .filter((key) => key in released && key in today)
      .flatMap((key) => narrowings(released[key], today[key], `${path}: ${key}`)),
  ];
}
