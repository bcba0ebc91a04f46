/** The X-ray panel on a page with no editor: its host answers from a recording, and notes what it is told. */
import { h } from 'preact';
import type { Host } from '../../../webview/bridge/host.ts';
import { mount } from '../../../webview/ui/index.ts';
import { Shell } from '../../../webview/xray/shell.tsx';
import { ask, open } from './core-page.ts';

export const told = { focus: [], state: {} };
export let tellView: { focus(change: object): void; preferences(next: object): void };

export function show(base64: string): void {
  const index = open(base64);
  const unused = () => Promise.reject(new Error('A recording takes no actions.'));
  const never = () => ({ dispose() {} });
  const host: Host = {
    client: {
      query: async (name, params) => JSON.parse(JSON.stringify(ask(index, name, params))),
      readBlob: async (hash) => index.readBlob(hash),
      act: unused,
      subscribe: never,
      watch: never,
    },
    async start(focus, preferences) {
      tellView = { focus, preferences };
      focus({ sessionId: 'sample' });
    },
    setFocus: (change) => void told.focus.push(change),
    canRun: () => false,
    runCommand: unused,
    getState: () => told.state,
    setState: (state) => void (told.state = state),
  };
  mount(h(Shell, {}), host);
}
