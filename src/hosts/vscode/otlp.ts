import * as vscode from 'vscode';
import { UserError } from '../../core/log/user-error.ts';
import { plural } from '../../core/text/format.ts';
import type { Extension } from './extension.ts';
import { plainText } from './plain-text.ts';
import { withProgress } from './quick-input.ts';

export function registerOtlp(ext: Extension): void {
  ext.command('agentXray.sendSpans', async (id?: unknown) => {
    const sessionId = typeof id === 'string' ? id : ext.requireSession();
    try {
      const { spans, address } = await withProgress('Sending spans', () => ext.client.act('otlp.send', { sessionId }));
      void vscode.window.showInformationMessage(plainText(`Sent ${plural(spans, 'span')} to ${address}.`));
    } catch (error) {
      const needsSetUp = error instanceof UserError && error.code === 'not-found' && ext.sessions.recordOf(sessionId);
      if (!needsSetUp) throw error;
      ext.background(offerSettings(error.message));
    }
  });
}

async function offerSettings(message: string): Promise<void> {
  if (await vscode.window.showInformationMessage(message, 'Open Settings')) {
    await vscode.commands.executeCommand('workbench.action.openSettings', 'agentXray.otlp');
  }
}
