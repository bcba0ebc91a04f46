/** Add Agent Breakpoint…, for those who do not yet know what to type into the Breakpoints view. */
import * as vscode from 'vscode';
import type { Extension } from '../extension.ts';

interface Form extends vscode.QuickPickItem {
  prompt: string;
  example: string;
  takes: RegExp;
  write(typed: string): string;
}

const FORMS: Form[] = [
  {
    label: 'lost "text"',
    description: 'A text has dropped out of the conversation',
    prompt: 'Type the text that the agent must not forget.',
    example: 'allergic to peanuts',
    takes: /./,
    write: (text) => `lost ${JSON.stringify(text)}`,
  },
  {
    label: 'contains "text"',
    description: 'A request holds a text',
    prompt: 'Type the text to stop at.',
    example: 'rm -rf',
    takes: /./,
    write: (text) => `contains ${JSON.stringify(text)}`,
  },
  {
    label: 'tool NAME',
    description: 'The model asks for a tool, which has not run yet',
    prompt: 'Type the tool’s name, as one word.',
    example: 'write_file',
    takes: /^\S+$/,
    write: (name) => `tool ${name}`,
  },
  {
    label: 'call N',
    description: 'That call is about to be sent',
    prompt: 'Type the call’s number. The first is 1.',
    example: '7',
    takes: /^[1-9]\d*$/,
    write: (number) => `call ${number}`,
  },
  {
    label: 'cost > DOLLARS',
    description: 'The run has cost more than this',
    prompt: 'Type an amount in US dollars, such as 0.50.',
    example: '0.50',
    takes: /^\d+(\.\d+)?$/,
    write: (usd) => `cost > ${usd}`,
  },
  {
    label: 'input > TOKENS',
    description: 'A request is larger than this',
    prompt: 'Type a whole number of tokens, such as 100000.',
    example: '100000',
    takes: /^\d+$/,
    write: (tokens) => `input > ${tokens}`,
  },
];

/** Gives the breakpoint if it is a new one. One that the user already has is switched on. */
export function addBreakpoint(name: string): vscode.Breakpoint | undefined {
  const same = vscode.debug.breakpoints.filter(
    (each) => each instanceof vscode.FunctionBreakpoint && each.functionName === name,
  );
  if (same.some(({ enabled }) => enabled)) return undefined;
  const added = new vscode.FunctionBreakpoint(name);
  vscode.debug.removeBreakpoints(same);
  vscode.debug.addBreakpoints([added]);
  return same.length === 0 ? added : undefined;
}

export function registerBreakpoints(ext: Extension): void {
  ext.command('agentXray.addBreakpoint', async () => {
    const title = 'Add Agent Breakpoint';
    const form = await vscode.window.showQuickPick(FORMS, {
      title,
      placeHolder: 'Stop when…',
      matchOnDescription: true,
    });
    if (!form) return;
    const typed = await vscode.window.showInputBox({
      title: `${title}: ${form.label}`,
      prompt: form.prompt,
      placeHolder: form.example,
      ignoreFocusOut: true,
      validateInput: (text) => (form.takes.test(text.trim()) ? undefined : form.prompt),
    });
    if (typed === undefined) return;
    addBreakpoint(form.write(typed.trim()));
    await vscode.commands.executeCommand('workbench.debug.action.focusBreakpointsView', { preserveFocus: true });
  });
}
