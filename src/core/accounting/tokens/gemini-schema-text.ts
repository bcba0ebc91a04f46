/** The forms in which Gemini is shown a tool. Neither is documented: these are the ones whose counts match its bills. */
import type { ToolSchema } from '../../calls/call.ts';
import { asList, asObject, asText } from '../../calls/json.ts';
import type { Json, JsonObject } from '../../log/events.ts';
import { isRecord } from '../../log/json-scan.ts';
import { referenceExpander } from './schema-text.ts';

const PYTHON_TYPES = new Map(
  Object.entries({ string: 'str', integer: 'int', number: 'float', boolean: 'bool', null: 'None', object: 'dict' }),
);
/** Stands for the special token on each side of a string: it is one token, and joins with nothing. */
const QUOTE = '0';

/** Gemini 2.5 reads a Python function with a docstring, after a data class for each object inside its arguments. */
export function pythonDeclaration(tool: ToolSchema): string {
  const root = asObject(tool.parameters);
  const expand = referenceExpander(root);
  const classes = new Set<string>();
  const fieldsOf = (schema: JsonObject) => Object.entries(asObject(schema.properties));

  function describe({ description, $ref }: JsonObject): string {
    return asText(description) || (typeof $ref === 'string' ? expand($ref, describe) : '');
  }

  function docstring(description: string, heading: string, schema: JsonObject): string {
    const lines = fieldsOf(schema).map(([name, field]) => `    ${name}: ${indented(describe(asObject(field)))}\n`);
    return `  """${indented(description)}\n\n  ${heading}:\n${lines.join('')}  """\n`;
  }

  function declareFields(schema: JsonObject, owner: string): string[] {
    const required = new Set(asList(schema.required));
    return fieldsOf(schema).map(([name, field]) => {
      const type = typeOf(asObject(field), owner + className(name));
      return required.has(name) ? `${name}: ${type}` : `${name}: ${type.replace(/ \| None$/, '')} | None = None`;
    });
  }

  function typeOf(schema: JsonObject, name: string): string {
    if (typeof schema.$ref === 'string') return expand(schema.$ref, (target) => typeOf(target, name));
    const literals = asList(schema.enum).map((each) => (typeof each === 'string' ? `'${each}'` : JSON.stringify(each)));
    if (literals.length > 0) return `Literal[${literals.join(', ')}]`;
    const choices = asList(schema.anyOf ?? schema.any_of ?? schema.oneOf);
    if (choices.length > 0) return choices.map((choice) => typeOf(asObject(choice), name)).join(' | ');
    const types = new Set([schema.type].flat().map((type) => asText(type).toLowerCase()));
    return [...types].map((type) => namedType(type, schema, name)).join(' | ');
  }

  function namedType(type: string, schema: JsonObject, name: string): string {
    if (type === 'array') return `list[${typeOf(asObject(schema.items), name)}]`;
    if (type !== 'object' || fieldsOf(schema).length === 0) return PYTHON_TYPES.get(type) ?? 'Any';
    const fields = declareFields(schema, name).map((field) => `  ${field}\n`);
    const head = `@dataclasses.dataclass(kw_only=True)\nclass ${name}:\n`;
    const declaration = `${head}${docstring(describe(schema), 'Attributes', schema)}${fields.join('')}\n`;
    classes.add(declaration);
    return name;
  }

  const parameters = declareFields(root, className(tool.name)).map((field) => `    ${field},\n`);
  const signature = `def ${tool.name}(\n${parameters.join('')}) -> dict:\n`;
  return [...classes, signature, docstring(tool.description, 'Args', root)].join('');
}

function className(name: string): string {
  return name.slice(0, 64).replace(/(?:^|_)+(.?)/g, (_, letter: string) => letter.toUpperCase());
}

function indented(text: string): string {
  return text.replace(/\n(?=[^\n])/g, '\n  ');
}

/** Gemini 3 reads the schema itself, less what is empty or only enforced. */
export function bracedDeclaration({ name, description, parameters }: ToolSchema): string {
  const isShown = (key: string, value: Json) =>
    key !== 'additionalProperties' &&
    key !== '$schema' &&
    value !== '' &&
    !(isRecord(value) && Object.keys(value).length === 0);
  return name + bracedText({ description, parameters }, isShown);
}

/** JSON with bare keys and no escapes. */
export function bracedText(value: Json, isShown = (_key: string, _value: Json) => true): string {
  if (typeof value === 'string') return QUOTE + value + QUOTE;
  if (Array.isArray(value)) return `[${value.map((item) => bracedText(item, isShown)).join()}]`;
  if (!isRecord(value)) return JSON.stringify(value);
  const fields = Object.entries(value).filter(([key, field]) => isShown(key, field));
  return `{${fields.map(([key, field]) => `${key}:${bracedText(field, isShown)}`).join()}}`;
}
