/** The settings that our webviews follow. */
import * as vscode from 'vscode';
import { type Preferences, THEMES } from '../../core/protocol/preferences.ts';

export function readPreferences(): Preferences {
  const settings = vscode.workspace.getConfiguration('agentXray');
  return {
    theme: THEMES.find((theme) => theme === settings.get('theme')) ?? 'editor',
    tutorUsesModel: settings.get('tutor.useModel') === true,
  };
}

export function onPreferencesChange(listener: (preferences: Preferences) => void): vscode.Disposable {
  return vscode.workspace.onDidChangeConfiguration((change) => {
    if (change.affectsConfiguration('agentXray')) listener(readPreferences());
  });
}
