/** The part of the Sessions view that lists logs by project. Only the pages that are open are ever fetched. */
import { sep } from 'node:path';
import * as vscode from 'vscode';
import type { LogQueries, LogRecord } from '../../../core/protocol/logs.ts';
import { LOGS_REFRESH_MS } from '../../../core/protocol/view.ts';
import { formatCount, plural } from '../../../core/text/format.ts';
import { plainText } from '../../../core/text/plain-text.ts';
import { projectName, projectNamer } from '../../../core/text/spend.ts';
import { coalesce } from '../coalesce.ts';
import type { Extension } from '../extension.ts';
import { describeLog, LOG_ICON } from '../session-labels.ts';

const PAGE_ROWS = 50;
/** An element is a log's id, or one of these before a project's path or its parent's element. */
const [PROJECT, MORE] = ['project:', 'more:'];
const ROOT = '';

type Project = LogQueries['logs.projects'][number];

export class LogRows {
  private readonly ext: Extension;
  private readonly onChange: (parent?: string) => void;
  private readonly limits = new Map<string, number>();
  private readonly logs = new Map<string, LogRecord>();
  private projects = new Map<string, Project>();
  private nameOf = projectName;
  private timer?: NodeJS.Timeout;
  private readonly reread: () => void;

  constructor(ext: Extension, onChange: LogRows['onChange']) {
    this.ext = ext;
    this.onChange = onChange;
    this.reread = coalesce(
      () => this.readProjects(),
      (error) => ext.log.warn(`The logs could not be listed: ${String(error)}`),
    );
    ext.keep(
      ext.client.watch(({ topic }) => topic === 'logs' && this.timer && this.reread()),
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.timer && this.reread()),
    );
    ext.command('agentXray.showMoreLogs', (parent: string) => {
      this.limits.set(parent, this.limitOf(parent) + PAGE_ROWS * 4);
      onChange(parent === ROOT ? undefined : parent);
    });
  }

  /** Nothing is asked or scanned while the view is hidden. */
  setVisible(isVisible: boolean): void {
    clearInterval(this.timer);
    this.timer = isVisible ? setInterval(() => this.ext.background(this.scan()), LOGS_REFRESH_MS) : undefined;
    if (isVisible) this.ext.background(this.scan());
  }

  async childrenOf(parent = ROOT): Promise<string[]> {
    const limit = this.limitOf(parent);
    const more = this.countUnder(parent) > limit ? [MORE + parent] : [];
    if (parent === ROOT) return [...[...this.projects.keys()].slice(0, limit), ...more];
    const project = this.projects.get(parent)?.project;
    const logs = project === undefined ? [] : await this.ext.client.query('logs.list', { project, limit });
    for (const log of logs) this.logs.set(log.id, log);
    return [...logs.map(({ id }) => id), ...more];
  }

  parentOf(element: string): string | undefined {
    const log = this.logs.get(element);
    return log && PROJECT + log.project;
  }

  /** Whether the log is on a page that the view can show. */
  async lists(id: string): Promise<boolean> {
    const [log] = await this.ext.client.query('logs.list', { id });
    if (!log || !(await this.childrenOf()).includes(PROJECT + log.project)) return false;
    return (await this.childrenOf(PROJECT + log.project)).includes(id);
  }

  itemOf(element: string): vscode.TreeItem | undefined {
    const [project, log] = [this.projects.get(element), this.logs.get(element)];
    if (project) return projectItem(element, this.nameOf(project.project), project);
    if (log) return logItem(log);
    if (!element.startsWith(MORE)) return undefined;
    const parent = element.slice(MORE.length);
    return {
      id: element,
      label: parent === ROOT ? 'Show more projects' : 'Show more',
      description: `${formatCount(this.countUnder(parent) - this.limitOf(parent))} older`,
      iconPath: new vscode.ThemeIcon('ellipsis'),
      command: { command: 'agentXray.showMoreLogs', title: 'Show More', arguments: [parent] },
    };
  }

  dispose(): void {
    this.setVisible(false);
  }

  private limitOf(parent: string): number {
    return this.limits.get(parent) ?? PAGE_ROWS;
  }

  private countUnder(parent: string): number {
    return parent === ROOT ? this.projects.size : (this.projects.get(parent)?.logs ?? 0);
  }

  private async scan(): Promise<void> {
    // What is in the index shows at once, and another window or the command line may have changed it.
    this.reread();
    const { agents, progress, outcome } = await this.ext.client.query('logs.state', {});
    if (progress || outcome === 'cancelled' || !agents.some(({ allowed }) => allowed)) return;
    await this.ext.client.act('spend.refresh', { takeApart: false });
  }

  private async readProjects(): Promise<void> {
    const projects = await this.ext.client.query('logs.projects', {});
    const sorted = projects.toSorted((a, b) => nearnessOf(b.project) - nearnessOf(a.project));
    if (JSON.stringify(sorted) === JSON.stringify([...this.projects.values()])) return;
    this.projects = new Map(sorted.map((each) => [PROJECT + each.project, each]));
    this.nameOf = projectNamer(sorted.map(({ project }) => project));
    this.onChange();
  }
}

/** 2 for a folder of this workspace, 1 for one inside it, and 0 for any other. */
function nearnessOf(project: string): number {
  // The editor writes a drive's letter in lower case, and the agents do not.
  const { fsPath: path } = vscode.Uri.file(project);
  const folders = vscode.workspace.workspaceFolders?.map(({ uri }) => uri.fsPath) ?? [];
  return folders.includes(path) ? 2 : Number(folders.some((folder) => path.startsWith(folder + sep)));
}

function projectItem(id: string, name: string, { project, logs }: Project): vscode.TreeItem {
  const isOwn = nearnessOf(project) === 2;
  const { Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
  return {
    id,
    label: plainText(name),
    description: `${isOwn ? 'this workspace · ' : ''}${plural(logs, 'log')}`,
    tooltip: plainText(project),
    contextValue: 'project',
    iconPath: new vscode.ThemeIcon(isOwn ? 'root-folder' : 'repo'),
    collapsibleState: isOwn ? Expanded : Collapsed,
  };
}

function logItem(log: LogRecord): vscode.TreeItem {
  const [label, description] = [plainText(log.title), describeLog(log)];
  return {
    id: log.id,
    label,
    description,
    tooltip: `${label}\n${description}\n${plainText(log.path)}`,
    contextValue: 'log',
    iconPath: new vscode.ThemeIcon(LOG_ICON),
    accessibilityInformation: { label: `${label}, ${description}` },
    command: { command: 'agentXray.openSession', title: 'Open Session', arguments: [log.id] },
  };
}
