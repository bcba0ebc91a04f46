/** The page's host, as the functions and hooks that views use. */
import { useLayoutEffect, useState } from 'preact/hooks';
import type { Client } from '../../src/core/protocol/client.ts';
import type { Preferences } from '../../src/core/protocol/preferences.ts';
import { FIRST_TAB, type Focus, type Jump, withJump } from '../../src/core/protocol/view.ts';
import type { Host } from './host.ts';

let host: Host;
export let client: Client;
const focus = shared<Focus>({ sessionId: null, selection: null, tab: FIRST_TAB });
const preferences = shared<Preferences>({ theme: 'editor', tutorUsesModel: true });

/** Nothing may be asked before it resolves. */
export function connect(given: Host): Promise<void> {
  [host, client] = [given, given.client];
  return host.start(applyFocus, applyPreferences);
}

export const useFocus = focus.use;
export const usePreferences = preferences.use;

export const act: Client['act'] = (name, params, actionId = crypto.randomUUID()) => client.act(name, params, actionId);

export const canRun: Host['canRun'] = (command) => host.canRun(command);

export function runCommand<Result = unknown>(command: string, ...args: unknown[]): Promise<Result> {
  return host.runCommand(command, args) as Promise<Result>;
}

/**
 * Moves every view of this window. A selection belongs to one session, so another session clears it.
 * A tab and a selection together make a jump.
 */
export function setFocus(change: Partial<Focus>): void {
  const leaves = change.sessionId !== undefined && change.sessionId !== focus.get().sessionId;
  const fields = { ...(leaves && { selection: null, explaining: false }), ...withJump(change) };
  applyFocus(change.selection ? { ...fields, selectedAt: undefined } : fields);
  host.setFocus(fields);
}

/** Like `useState`, but it outlives the webview, which is destroyed whenever it is hidden. Values must be JSON. */
export function useViewState<Value>(key: string, initial: Value): [Value, (value: Value) => void] {
  const [, redraw] = useState({});
  const saved = host.getState()?.[key] as Value | undefined;
  const set = (value: Value) => {
    host.setState({ ...host.getState(), [key]: value });
    redraw({});
  };
  return [saved === undefined ? initial : saved, set];
}

const jumpKey = (tab: string) => `jump to ${tab}`;
const lastJumpTo = (tab: string) => host.getState()?.[jumpKey(tab)] as Jump | undefined;

/** The latest jump to this view, whatever others came since. As a `key`, its id starts a part afresh at each. */
export function useJump(tab: string): Jump | undefined {
  useFocus();
  return lastJumpTo(tab);
}

/** Like `useViewState`, for a choice that could hide a jump's target. It holds until the next jump to that view. */
export function useChoice<Value>(tab: string, name: string, initial: Value): [Value, (value: Value) => void] {
  const jumpId = useJump(tab)?.id;
  const [made, make] = useViewState<{ jumpId?: number; value: Value } | null>(`choice of ${tab}: ${name}`, null);
  return [made && made.jumpId === jumpId ? made.value : initial, (value) => make({ jumpId, value })];
}

function applyFocus(change: Partial<Focus>): void {
  const { jump } = change;
  if (jump && jump.id !== lastJumpTo(jump.tab)?.id) host.setState({ ...host.getState(), [jumpKey(jump.tab)]: jump });
  const next = { ...focus.get(), ...change };
  if (JSON.stringify(next) !== JSON.stringify(focus.get())) focus.set(next);
}

function applyPreferences(next: Preferences): void {
  const { body } = document;
  if (next.theme === 'editor') delete body.dataset.theme;
  else body.dataset.theme = next.theme;
  // The toolkit reads its colours again only when this attribute is written.
  body.setAttribute('class', body.className);
  preferences.set(next);
}

/** A value that any number of components follow. */
function shared<Value>(value: Value) {
  const listeners = new Set<(value: Value) => void>();
  return {
    get: () => value,
    set(next: Value) {
      value = next;
      for (const listener of listeners) listener(next);
    },
    use: (): Value => {
      const [current, setCurrent] = useState(value);
      useLayoutEffect(() => {
        listeners.add(setCurrent);
        setCurrent(value);
        return () => void listeners.delete(setCurrent);
      }, []);
      return current;
    },
  };
}
