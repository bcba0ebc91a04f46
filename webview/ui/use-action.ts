import { useRef, useState } from 'preact/hooks';
import { messageOf } from '../../src/core/log/user-error.ts';

/** Runs one action at a time for a control, and keeps its failure to show beside that control. */
export function useAction() {
  const [state, setState] = useState<{ busy: boolean; error?: string }>({ busy: false });
  const running = useRef(false);

  function run(action: () => Promise<unknown>): void {
    if (running.current) return;
    running.current = true;
    setState({ busy: true });
    const settle = (error?: string) => {
      running.current = false;
      setState({ busy: false, error });
    };
    action().then(
      () => settle(),
      (error: unknown) => settle(messageOf(error)),
    );
  }
  return { ...state, run };
}
