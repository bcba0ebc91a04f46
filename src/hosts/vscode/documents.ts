/** Read-only editors for text that a panel holds, such as a raw request or the two sides of a diff. */
import * as vscode from 'vscode';
import { UserError } from '../../core/log/user-error.ts';
import { plainText } from '../../core/text/plain-text.ts';
import type { Extension } from './extension.ts';
import { fieldsOf, textOrNothing } from './fields.ts';

const SCHEME = 'agent-xray-text';

function required(options: unknown, name: string): string {
  const text = textOrNothing(fieldsOf(options)[name]);
  if (text === undefined) throw new UserError('invalid', `The command needs a string called “${name}”.`);
  return text;
}

const titleOf = (options: unknown) => plainText(required(options, 'title'), 120);

export function registerDocuments(ext: Extension): void {
  const texts = new Map<string, string>();

  async function open(options: unknown, field: string): Promise<vscode.Uri> {
    const text = required(options, field);
    const language = textOrNothing(fieldsOf(options).language);
    const name = titleOf(options).replace(/[\\/]/g, '∕') || 'Text';
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${name}`, query: crypto.randomUUID() });
    texts.set(uri.query, text);
    const document = await vscode.workspace.openTextDocument(uri);
    if (language && (await vscode.languages.getLanguages()).includes(language)) {
      await vscode.languages.setTextDocumentLanguage(document, language);
      // Changing the language closes the document and opens it again.
      texts.set(uri.query, text);
    }
    return uri;
  }

  ext.keep(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: (uri) => texts.get(uri.query) ?? 'Open this text again from the X-ray panel.',
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => uri.scheme === SCHEME && texts.delete(uri.query)),
  );

  ext.command('agentXray.openText', async (options: unknown) => {
    await vscode.window.showTextDocument(await open(options, 'text'), { preview: true });
  });

  ext.command('agentXray.openDiff', async (options: unknown) => {
    const sides = await Promise.all([open(options, 'before'), open(options, 'after')]);
    await vscode.commands.executeCommand('vscode.diff', ...sides, titleOf(options), { preview: true });
  });
}
