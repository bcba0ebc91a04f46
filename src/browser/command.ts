import { type Chrome, resultOf } from './chrome.ts';
import type { Row } from './cli.ts';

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
