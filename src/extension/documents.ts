/** Read-only editors for text that a panel holds, such as a raw request or the two sides of a diff. */
import * as vscode from 'vscode';
import { z } from 'zod';
import type { Extension } from './extension.ts';
import { plainText } from './plain-text.ts';

const SCHEME = 'agent-xray-text';

const common = { title: z.string(), language: z.string().optional() };
const textOptions = z.object({ ...common, text: z.string() });
const diffOptions = z.object({ ...common, before: z.string(), after: z.string() });

export function registerDocuments(ext: Extension): void {
  const texts = new Map<string, string>();

  async function open(title: string, text: string, language?: string): Promise<vscode.Uri> {
    const name = plainText(title, 120).replace(/[\\/]/g, '∕') || 'Text';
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
    const { title, text, language } = textOptions.parse(options);
    await vscode.window.showTextDocument(await open(title, text, language), { preview: true });
  });

  ext.command('agentXray.openDiff', async (options: unknown) => {
    const { title, before, after, language } = diffOptions.parse(options);
    const sides = await Promise.all([open(title, before, language), open(title, after, language)]);
    await vscode.commands.executeCommand('vscode.diff', ...sides, plainText(title, 120), { preview: true });
  });
}
