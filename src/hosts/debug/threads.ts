/** A run as an editor sees it: lanes are threads, a lane's calls are its stack, and a call's number is its frame's id. */
import { basename } from 'node:path';
import { Handles } from '@vscode/debugadapter';
import type { DebugProtocol } from '@vscode/debugprotocol';
import { UserError } from '../../core/log/user-error.ts';
import { laneLabels } from '../../core/session/lanes.ts';
import type { CallRecord } from '../../core/session/records.ts';
import type { SessionIndex } from '../../core/session/session-index.ts';
import { clip } from '../../core/text/format.ts';
import { documentText, type PausedCall } from './paused-call.ts';
import { type Frame, scopesOf, sideOf, type Variable } from './variables.ts';

const NAME_CHARS = 80;

export class Threads {
  readonly #index: () => SessionIndex;
  /** In order of arrival. A lane that has several shows them one after another. */
  readonly #paused: PausedCall[] = [];
  readonly #handles = new Handles<() => Variable[]>();

  constructor(index: () => SessionIndex) {
    this.#index = index;
  }

  get paused(): readonly PausedCall[] {
    return this.#paused;
  }

  list(): DebugProtocol.Thread[] {
    const index = this.#index();
    const labels = laneLabels(index);
    return [...index.lanes.keys()].map((lane, at) => ({
      id: at + 1,
      name: clip(labels.get(lane) ?? lane, NAME_CHARS),
    }));
  }

  idOf({ draft }: PausedCall): number {
    return [...this.#index().lanes.keys()].indexOf(draft.call.lane) + 1;
  }

  shownIn(threadId: number): PausedCall | undefined {
    return this.#paused.find((paused) => this.idOf(paused) === threadId);
  }

  add(paused: PausedCall): void {
    this.#paused.push(paused);
  }

  remove(paused: PausedCall): void {
    this.#paused.splice(this.#paused.indexOf(paused), 1);
    paused.dispose();
  }

  /** `firstLine` is the number that the client gives to a first line or column. */
  stack({ threadId, startFrame = 0, levels }: DebugProtocol.StackTraceArguments, firstLine: number) {
    const top = this.shownIn(threadId);
    const { calls = [] } = [...this.#index().lanes.values()][threadId - 1] ?? {};
    const stack = calls.filter(({ number }) => number <= (top?.draft.call.number ?? Infinity)).reverse();
    const stackFrames = stack.slice(startFrame, levels ? startFrame + levels : undefined).map((call) => {
      const paused = call === top?.draft.call ? top : undefined;
      const path = paused?.document(paused.draft.side);
      const source = path
        ? { name: basename(path), path }
        : { name: `call-${call.number}.request.json`, sourceReference: call.number };
      return { id: call.number, name: nameOf(call, paused), source, line: firstLine, column: firstLine };
    });
    return { stackFrames, totalFrames: stack.length };
  }

  source({ source, sourceReference }: DebugProtocol.SourceArguments) {
    const [, named, side] = /call-(\d+)\.(request|answer)\.json$/.exec(source?.path ?? '') ?? [];
    const frame = this.frame(source?.sourceReference || sourceReference || Number(named));
    const content = documentText(sideOf(frame, side === 'answer' ? side : 'request'));
    return { content, mimeType: 'application/json' };
  }

  frame(number: number): Frame {
    const index = this.#index();
    const call = index.calls[number - 1];
    if (!call) throw new UserError('not-found', `The run has no call ${number}.`);
    const paused = () => this.#paused.find(({ draft }) => draft.call === call);
    return {
      index,
      call,
      // Its variables may be asked for after it has gone on.
      get paused() {
        return paused();
      },
    };
  }

  scopes(frameId: number): DebugProtocol.Scope[] {
    return scopesOf(this.frame(frameId)).map(({ name, children }) => ({
      name,
      variablesReference: this.#handles.create(children),
      expensive: false,
    }));
  }

  variables(reference: number): DebugProtocol.Variable[] {
    return this.#children(reference).map((variable) => this.#present(variable));
  }

  set({ variablesReference, name, value }: DebugProtocol.SetVariableArguments): DebugProtocol.Variable {
    const before = this.#children(variablesReference);
    // The count of tokens after a name may have changed since the client was told it.
    const at = before.findIndex((each) => each.name === name || (each.note && name.startsWith(`${each.name} (`)));
    const variable = before[at];
    if (!variable) throw new UserError('not-found', `There is no variable "${clip(name)}" here.`);
    if (!variable.set) {
      const remedy =
        this.#paused.length > 0 ? 'Edit the document of the paused call, or restart from an earlier one.' : '';
      throw new UserError('invalid', `"${clip(name)}" cannot be set. ${remedy}`.trim());
    }
    variable.set(value);
    return this.#present(this.#children(variablesReference)[at] ?? variable);
  }

  #children(reference: number): Variable[] {
    return (this.#handles.get(reference) as (() => Variable[]) | undefined)?.() ?? [];
  }

  #present({ name, note, value, children, set }: Variable): DebugProtocol.Variable {
    return {
      name: note ? `${name} (${note})` : name,
      value,
      variablesReference: children ? this.#handles.create(children) : 0,
      ...(!set && { presentationHint: { attributes: ['readOnly'] } }),
    };
  }
}

function nameOf({ number, response, exchange }: CallRecord, paused: PausedCall | undefined): string {
  const tools = [...new Set(response.toolCalls.map(({ name }) => name))].join(', ');
  const what = paused?.draft.side ?? (response.error ? 'failed' : tools || clip(response.text, 40));
  const isEdited = exchange.requestEdit ?? exchange.answerEdit ?? paused?.draft.editedAnswer;
  const marks = [isEdited && 'edited', exchange.replayed && 'replayed'].filter(Boolean).join(', ');
  return clip(`Call ${number}${marks && ` (${marks})`}${what && `: ${what}`}`, NAME_CHARS);
}
