import { type Chrome, resultOf } from './chrome.ts';
import type { Answer, Row } from './cli.ts';

export interface Context {
  chrome: Chrome;
  /** Fires on a cancel, at the time limit, and when the browser goes. */
  signal: AbortSignal;
}

export interface Output {
  text: string;
  /** Which end of a text that is too long matters more. */
  keep?: 'start' | 'end';
  /** A JPEG for the model. */
  image?: Uint8Array;
}

export interface Command {
  /** Only opening a page starts a browser. */
  launches?: boolean;
  /** Any other command would hang while a dialog is open. */
  handlesDialog?: boolean;
  run(context: Context): Promise<Output>;
}

export async function runOne({ chrome, signal }: Context, row: Row): Promise<Record<string, unknown>> {
  const [answer] = await chrome.run([row], signal);
  return resultOf(answer);
}

/** Runs `row`, which must succeed, and then `others`. `subject` names the target, and says if others matched too. */
export async function runOnTarget(
  { chrome, signal }: Context,
  target: string,
  row: Row,
  others: Row[] = [],
): Promise<{ subject: string; result: Answer['result']; after: Answer[] }> {
  const counting = target.startsWith('@') ? [] : [['get', 'count', target]];
  const answers = await chrome.run([...counting, row, ...others], signal);
  const matches = Number(answers.splice(0, counting.length)[0]?.result.count);
  const result = resultOf(answers.shift());
  return { subject: `${target}${matches > 1 ? `, the first of ${matches} matches` : ''}`, result, after: answers };
}
