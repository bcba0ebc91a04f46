import { useEffect, useState } from 'preact/hooks';
import type { TrialEdit } from '../../../src/core/views/trials/shapes.ts';
import { client } from '../../bridge/index.ts';
import { Busy, Failed } from '../../ui/index.ts';
import { NO_EDIT } from './use-form.ts';

export interface EditorProps {
  sessionId: string;
  seq: number;
  edit: TrialEdit;
  onChange: (edit: TrialEdit) => void;
}

/** It starts from the rows as they were left. Typing makes its text the request, with those changes in it. */
export function JsonEditor({ sessionId, seq, edit, onChange }: EditorProps) {
  const typed = edit.off.length === 0 && Object.keys(edit.texts).length === 0 ? edit.json : undefined;
  const subject = typed === undefined ? JSON.stringify([edit.json, edit.off, edit.texts]) : undefined;
  const [loaded, setLoaded] = useState<{ subject?: string; text?: string; error?: unknown }>({});
  // It is asked once and not on every event, since it may be megabytes.
  useEffect(() => {
    let isWanted = true;
    if (subject !== undefined) {
      client.query('trial.json', { sessionId, seq, edit }).then(
        (text) => isWanted && setLoaded({ subject, text }),
        (error: unknown) => isWanted && setLoaded({ subject, error }),
      );
    }
    return () => void (isWanted = false);
  }, [subject]);

  const { text, error } =
    typed === undefined && loaded.subject === subject ? loaded : { text: typed, error: undefined };
  if (text === undefined) return <div class="trial-json pane">{error ? <Failed error={error} /> : <Busy />}</div>;
  return (
    <textarea
      class="field mono trial-json"
      aria-label="The request as JSON"
      spellcheck={false}
      value={text}
      onInput={({ currentTarget: { value } }) => onChange({ ...NO_EDIT, askForUsage: edit.askForUsage, json: value })}
    />
  );
}
