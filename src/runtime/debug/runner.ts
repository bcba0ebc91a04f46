/** The process in the editor's terminal that runs the program for `terminal.ts`. It ends the program if the adapter goes. */
import { connect } from 'node:net';
import { basename } from 'node:path';
import { styleText } from 'node:util';
import { createMessageConnection } from 'vscode-jsonrpc/node';
import { answer } from '../../core/protocol/rpc.ts';
import { titleOf } from '../capture/title.ts';
import { type Command, type Program, startProgram } from './program.ts';

const socket = connect(process.argv[2] ?? '');
const connection = createMessageConnection(socket, socket);
let program: Program | undefined;

answer(connection, 'env', () => process.env);
answer(connection, 'start', async (command: Command) => {
  // The line that the editor typed names only this runner. Any argument may be a key, so this is a title.
  const title = titleOf(command.command, command.cwd);
  const [file = ''] = command.command;
  const folder = file.slice(0, -basename(file).length);
  if (process.stdout.isTTY) console.log(styleText('dim', `\n> ${folder}${title}`));
  program = await startProgram(command);
});
answer(connection, 'exited', () => program?.exited);
answer(connection, 'stop', () => program?.stop());
connection.listen();

// The program is in this process group, and gets each of these itself.
for (const signal of ['SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => {});
socket.on('error', () => console.error('The debug session has ended. Start it again from the editor.'));
socket.on('close', () => void Promise.resolve(program?.stop()).finally(() => process.exit()));
