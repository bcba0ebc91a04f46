/** The parts that a row opens to. Each gives a list, which is empty where there is nothing to show. */
import { parseJson } from '../../calls/json.ts';
import type { Content, Figure, Section } from './views.ts';

export function textSection(title: string, text: string | undefined, format: Section['format'] = 'text'): Section[] {
  return text ? [{ title, format, text }] : [];
}

export function jsonSection(title: string, value: unknown): Section[] {
  return textSection(title, JSON.stringify(value), 'json');
}

/** For a text that may be JSON. */
export function bodySection(title: string, text: string | undefined): Section[] {
  const isJson = text !== undefined && /^\s*[[{]/.test(text) && parseJson(text) !== undefined;
  return textSection(title, text, isJson ? 'json' : 'text');
}

/** Leaves out what is absent. */
export function factsOf(facts: Record<string, Figure | undefined>): Content['facts'] {
  return Object.entries(facts).flatMap(([name, value]): Content['facts'] => {
    const isAbsent = !value || (typeof value === 'object' && 'amount' in value && value.amount === undefined);
    return isAbsent ? [] : [[name, value]];
  });
}
