/** The forms in which providers show a JSON Schema to their models. */
import type { ToolSchema } from '../../calls/call.ts';
import { asList, asObject, asText } from '../../calls/json.ts';
import type { Json, JsonObject } from '../../log/events.ts';
import { isRecord } from '../../log/json-scan.ts';

/** References can form cycles, or double at every step. */
const MAX_EXPANDED_CHARS = 200_000;
const MAX_REFERENCE_DEPTH = 8;

/** JSON with a space after each comma and colon, as Python writes it. */
export function spacedJson(value: Json): string {
  if (Array.isArray(value)) return `[${value.map(spacedJson).join(', ')}]`;
  if (!isRecord(value)) return JSON.stringify(value);
  const fields = Object.entries(value).map(([key, field]) => `${JSON.stringify(key)}: ${spacedJson(field)}`);
  return `{${fields.join(', ')}}`;
}

export function definitionOf({ name, description, parameters }: ToolSchema): JsonObject {
  return { name, description, parameters };
}

/** Gives the function that renders what a `$ref` in `root` names, or only its name where that would never end. */
export function referenceExpander(root: JsonObject) {
  const definitions = asObject(root.$defs ?? root.definitions);
  const expanding = new Set<string>();
  let expandedChars = 0;
  return (reference: string, render: (schema: JsonObject) => string): string => {
    const name = reference.slice(reference.lastIndexOf('/') + 1);
    if (expanding.has(name) || expanding.size >= MAX_REFERENCE_DEPTH || expandedChars > MAX_EXPANDED_CHARS) return name;
    expanding.add(name);
    const text = render(asObject(definitions[name]));
    expanding.delete(name);
    expandedChars += text.length;
    return text;
  };
}

/** OpenAI declares each function as a TypeScript type, with titles and descriptions as comments. */
export function typeScriptDeclaration(tool: ToolSchema): string {
  const root = asObject(tool.parameters);
  const expand = referenceExpander(root);

  function fieldsOf(schema: JsonObject): string {
    const required = new Set(asList(schema.required));
    const lines = Object.entries(asObject(schema.properties)).map(([name, value]) => {
      const field = asObject(value);
      const fallback = field.default === undefined ? '' : ` // default: ${JSON.stringify(field.default)}`;
      // An object's notes come with its type.
      return `${field.properties ? '' : notesOf(field)}${name}${required.has(name) ? '' : '?'}: ${typeOf(field)},${fallback}\n`;
    });
    return lines.join('');
  }

  function typeOf(schema: JsonObject): string {
    if (typeof schema.$ref === 'string') return expand(schema.$ref, typeOf);
    const literals = schema.const === undefined ? asList(schema.enum) : [schema.const];
    if (literals.length > 0) return literals.map((literal) => JSON.stringify(literal)).join(' | ');
    const choices = asList(schema.anyOf ?? schema.oneOf ?? schema.allOf);
    if (choices.length > 0) return choices.map((choice) => typeOf(asObject(choice))).join(' | ');
    const types = Array.isArray(schema.type) ? new Set(schema.type.map(asText)) : [asText(schema.type)];
    return [...types].map((type) => namedType(type, schema)).join(' | ');
  }

  function namedType(type: string, schema: JsonObject): string {
    if (type === 'array') return `${typeOf(asObject(schema.items))}[]`;
    if (type === 'integer') return 'number';
    if (type !== 'object') return type || 'any';
    const fields = fieldsOf(schema);
    return fields ? `${notesOf(schema)}{\n${fields}}` : 'object';
  }

  const fields = fieldsOf(root);
  return `${comment(tool.description)}type ${tool.name} = (${fields && `_: ${notesOf(root)}{\n${fields}}`}) => any;\n\n`;
}

function notesOf({ title, description }: JsonObject): string {
  return comment([title, description].map(asText).filter(Boolean).join('\n'));
}

function comment(text: string): string {
  return text ? `// ${text.replaceAll('\n', '\n// ')}\n` : '';
}
