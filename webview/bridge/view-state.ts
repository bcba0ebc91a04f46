import { useState } from 'preact/hooks';
import { host } from './connection.ts';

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
