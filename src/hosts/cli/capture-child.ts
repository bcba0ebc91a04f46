import { constants } from 'node:os';
import { execa } from 'execa';
import { notStarted } from '../../runtime/launch/not-started.ts';
import type { Gateway } from '../../sources/proxy/gateway.ts';

export const SIGNALS = ['SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGHUP'] as const;

/**
 * Runs a command on this terminal, pointed at the gateway, and closes the gateway after it. Gives its exit status.
 * `onEnd` is called while signals are still being caught, so that it can take them over.
 */
export async function runBehind(gateway: Gateway, command: string[], onEnd?: () => void): Promise<number> {
  const [program = '', ...args] = command;
  const isOnTerminal = process.stdin.isTTY || process.stdout.isTTY || process.stderr.isTTY;
  let child: { kill(signal: NodeJS.Signals): unknown } | undefined;
  function passOn(signal: NodeJS.Signals): void {
    // A terminal sends these to the program too, and many programs take a second one to mean "quit now".
    const isFromKeyboard = isOnTerminal && (signal === 'SIGINT' || signal === 'SIGQUIT');
    // On Windows every signal comes from the console, and passing one on would end the program by force.
    if (!isFromKeyboard && process.platform !== 'win32') child?.kill(signal);
  }

  for (const signal of SIGNALS) process.on(signal, passOn);
  try {
    const running = execa(program, args, {
      env: gateway.env,
      stdio: 'inherit',
      reject: false,
      windowsHide: false,
      forceKillAfterDelay: false,
    });
    child = running;
    const { exitCode, signal, code } = await running;
    if (exitCode !== undefined) return exitCode;
    if (signal) return 128 + constants.signals[signal];
    throw notStarted(program, code);
  } finally {
    onEnd?.();
    for (const signal of SIGNALS) process.off(signal, passOn);
    await gateway.dispose();
  }
}
