/** While debugging, the X-ray panel and a call's document each have an editor group, and neither covers the other. */
import * as vscode from 'vscode';

const isPanel = ({ input }: vscode.Tab) =>
  input instanceof vscode.TabInputWebview && input.viewType.endsWith('agentXray.panel');
const panelGroup = () => vscode.window.tabGroups.all.find(({ tabs }) => tabs.some(isPanel));

/** Where the panel lies over the user's files, a run moves it aside. */
const isAmongFiles = () => vscode.window.tabGroups.all.length === 1 && panelGroup()?.tabs.length !== 1;

export function panelColumn(): vscode.ViewColumn {
  return (isAmongFiles() ? undefined : panelGroup()?.viewColumn) ?? vscode.ViewColumn.Beside;
}

export function documentColumn(): vscode.ViewColumn {
  const { all, activeTabGroup } = vscode.window.tabGroups;
  const taken = isAmongFiles() ? undefined : panelGroup()?.viewColumn;
  const free = [activeTabGroup, ...all].find(({ viewColumn }) => viewColumn !== taken);
  return free?.viewColumn ?? vscode.ViewColumn.Beside;
}
