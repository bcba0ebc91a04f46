import type { Command } from 'commander';
import { kernelHome } from '../../runtime/paths.ts';
import { sessionFor, withDaemon } from './with-daemon.ts';

export function registerChat(program: Command): void {
  program
    .command('chat')
    .description('chat in the terminal; editors and other terminals can share the session')
    .option('--session <id>', 'join this session in place of a new one')
    .action(({ session }: { session?: string }) =>
      withDaemon({}, async (client, daemon) => {
        const { ChatClient } = await import('./terminal/chat-client.ts');
        const sessionId = await sessionFor(client, session);
        const chat = new ChatClient(client, sessionId, kernelHome(process.env));
        for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => chat.quit());
        await chat.run();
        if (!daemon.runs(sessionId)) return;
        console.error(
          `The turn ran in this process, so it is cut. Resume it with /retry in: agent-xray chat --session ${sessionId}`,
        );
      }),
    );
}
