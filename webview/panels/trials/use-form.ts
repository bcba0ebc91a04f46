import { useEffect, useState } from 'preact/hooks';
import type { TrialEdit } from '../../../src/core/views/trials/shapes.ts';
import { useViewState } from '../../bridge/index.ts';

/** What the user has chosen for one call, valid or not. */
export interface Form {
  edit: TrialEdit;
  view: 'rows' | 'json';
  connectionId?: string;
  /** Undefined leaves the choice to the plan. */
  model?: string;
  times: string;
}

export const NO_EDIT: TrialEdit = { off: [], texts: {} };

const KEPT_FORMS = 8;
const TYPING_PAUSE_MS = 200;

/** The forms of the last few calls outlive the view, so looking elsewhere loses no edit. */
export function useForm(sessionId: string, seq: number): [Form, (change: Partial<Form>) => void] {
  const [kept, keep] = useViewState<[string, Form][]>('trials.forms', []);
  const key = `${sessionId} ${seq}`;
  const form = kept.find(([each]) => each === key)?.[1] ?? { edit: NO_EDIT, view: 'rows', times: '1' };
  const others = kept.filter(([each]) => each !== key).slice(1 - KEPT_FORMS);
  return [form, (change) => keep([...others, [key, { ...form, ...change }]])];
}

export function isEdited({ json, off, texts, askForUsage }: TrialEdit): boolean {
  return json !== undefined || off.length > 0 || Object.keys(texts).length > 0 || askForUsage === true;
}

/** The value once it has rested, and whether it has. */
export function useSettled<Value>(value: Value): [Value, boolean] {
  const text = JSON.stringify(value);
  const [settled, setSettled] = useState({ value, text });
  useEffect(() => {
    const timer = setTimeout(() => setSettled({ value, text }), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return [settled.value, settled.text === text];
}
