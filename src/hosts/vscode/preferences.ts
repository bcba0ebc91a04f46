/** The settings that our webviews follow, and the command that picks their theme. */
import * as vscode from 'vscode';
import { type Preferences, THEMES, type Theme } from '../../core/protocol/preferences.ts';
import type { Extension } from './extension.ts';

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

const LOOKS: Record<Theme, { label: string; description: string }> = {
  editor: { label: 'Follow the Editor', description: 'high contrast included' },
  midnight: { label: 'Midnight', description: 'dark: neon on indigo' },
  rainy: { label: 'Rainy', description: 'dark: soft colours on slate' },
  cloudy: { label: 'Cloudy', description: 'light: cool inks on grey' },
  sunny: { label: 'Sunny', description: 'light: warm inks on cream' },
};

export function registerTheme(ext: Extension): void {
  ext.command('agentXray.chooseTheme', async (named?: unknown) => {
    const theme = THEMES.find((each) => each === named) ?? (await pickTheme());
    if (theme === undefined) return;
    const value = theme === 'editor' ? undefined : theme;
    await vscode.workspace.getConfiguration('agentXray').update('theme', value, vscode.ConfigurationTarget.Global);
  });
}

async function pickTheme(): Promise<Theme | undefined> {
  const current = readPreferences().theme;
  const items = THEMES.map((theme) => ({
    ...LOOKS[theme],
    theme,
    iconPath: new vscode.ThemeIcon(theme === current ? 'check' : 'blank'),
  }));
  const placeHolder = 'The colours of the X-ray panel, the chat and the browser panel';
  return (await vscode.window.showQuickPick(items, { title: 'Agent X-ray Theme', placeHolder }))?.theme;
}
