/** Answers the extension's questions in the user's place. A test shares the extension's `vscode` object. */
import assert from 'node:assert/strict';
import { mock } from 'node:test';
import * as vscode from 'vscode';

const ASKERS = [
  'showInputBox',
  'showQuickPick',
  'showOpenDialog',
  'showSaveDialog',
  'showInformationMessage',
  'showWarningMessage',
  'showErrorMessage',
];

/** Part of a question's title or message, and what is typed, picked or pressed. With no answer it is dismissed. */
type Exchange = [question: string, answer?: string];

function respond(asker: string, [first, ...rest], answer: string) {
  if (asker === 'showQuickPick') return first.find(({ label }) => label === answer) ?? assert.fail(`No "${answer}".`);
  if (asker === 'showOpenDialog') return [vscode.Uri.file(answer)];
  if (asker === 'showSaveDialog') return vscode.Uri.file(answer);
  if (asker === 'showInputBox') assert.equal(first.validateInput?.(answer), undefined);
  else assert.ok(rest.includes(answer), `There is no button "${answer}".`);
  return answer;
}

/** Runs one of our commands, which must ask or say just these things, in this order. */
export async function runAnswering(command: string, args: unknown[], ...exchanges: Exchange[]) {
  const asked: string[] = [];
  const mocks = ASKERS.map((asker) =>
    mock.method(vscode.window, asker, async (...given) => {
      const text = typeof given[0] === 'string' ? given[0] : given.at(-1).title;
      const [question, answer] = exchanges[asked.length] ?? [];
      const isExpected = question !== undefined && text.includes(question);
      asked.push(isExpected ? question : text);
      return isExpected && answer !== undefined ? respond(asker, given, answer) : undefined;
    }),
  );
  try {
    const result = await vscode.commands.executeCommand(`agentXray.${command}`, ...args);
    assert.deepEqual(
      asked,
      exchanges.map(([question]) => question),
    );
    return result;
  } finally {
    for (const each of mocks) each.mock.restore();
  }
}
