/** The two proxies that an X-ray Terminal can have. */
import * as vscode from 'vscode';
import type { Observe } from '../../../core/log/exchange.ts';
import { withoutListener } from '../../../runtime/listen/address.ts';
import { Thread } from '../../../runtime/thread.ts';
import type { FileVariable } from '../../../sources/proxy/env-files.ts';
import { startProxy } from '../../../sources/proxy/proxy.ts';
import { receiveExchanges } from '../daemon/exchanges.ts';
import type { ProxyJob } from './proxy-thread.ts';

const BASE_URL_ADVICE =
  'A program has to take its base URL from OPENAI_BASE_URL, ANTHROPIC_BASE_URL or GOOGLE_GEMINI_BASE_URL. For one with its endpoint in code, or on Azure, Bedrock, Vertex or Ollama, use the transparent terminal.';
const REMEDY = 'Use the transparent terminal, or capture --transparent, which leave a program its own endpoints.';
const TRANSPARENT_ADVICE =
  'To read another host, such as localhost:11434, add it to the setting agentXray.terminal.hosts.';

export interface ProxyParts {
  observe: Observe;
  inFiles(this: void): FileVariable[];
  warn(this: void, message: string): void;
  onGap(this: void, message: string): void;
}

export interface TerminalProxy {
  env: Record<string, string>;
  /** Resolves to what to try, in case no call has arrived. */
  dispose(): Promise<string>;
}

export async function startBaseUrlProxy(parts: ProxyParts): Promise<TerminalProxy> {
  const proxy = await startProxy({ ...parts, env: terminalEnvironment(), remedy: REMEDY });
  return { env: proxy.env, dispose: () => proxy.dispose().then(() => BASE_URL_ADVICE) };
}

export async function startTransparentThread({ observe, inFiles, warn, onGap }: ProxyParts): Promise<TerminalProxy> {
  const thread = new Thread('hosts/vscode/terminal/proxy-thread.ts', {
    serve(connection) {
      connection.onNotification(
        'exchange',
        receiveExchanges(() => observe),
      );
      connection.onNotification('warn', ({ message }: { message: string }) => warn(message));
      connection.onNotification('gap', ({ message }: { message: string }) => onGap(message));
    },
    onDeath: ({ message }) => warn(`${message}. Programs cannot connect from this terminal now, so open another.`),
  });
  const hosts = vscode.workspace.getConfiguration('agentXray.terminal').get<string[]>('hosts') ?? [];
  const job: ProxyJob = { env: terminalEnvironment(), hosts: [hosts].flat().map(String), inFiles: inFiles() };
  const env = await thread.ask<Record<string, string>>('start', job).catch(async (error: unknown) => {
    await thread.dispose();
    throw error;
  });
  return {
    env,
    async dispose() {
      const tunnelled = await thread.ask<string>('stop', {}).finally(() => thread.dispose());
      return `${tunnelled} ${TRANSPARENT_ADVICE}`;
    },
  };
}

/** The user's terminal settings may name a base URL or a proxy too, and calls have to go on to that one. */
function terminalEnvironment(): NodeJS.ProcessEnv {
  const platform = process.platform === 'win32' ? 'windows' : process.platform === 'darwin' ? 'osx' : 'linux';
  const settings = vscode.workspace.getConfiguration('terminal.integrated.env');
  const expand = (value: string) => value.replace(/\$\{env:([^}]+)\}/g, (_, name: string) => process.env[name] ?? '');
  const own = Object.entries(settings.get<Record<string, unknown>>(platform) ?? {}).map(
    ([name, value]) => [name, typeof value === 'string' ? expand(value) : undefined] as const,
  );
  return withoutListener({ ...process.env, ...Object.fromEntries(own) });
}
