/** Queries read and never change anything. Those about one session are the projections in `views/`. */
import type { z } from 'zod';
import type { Connection, SessionConfig } from '../log/config.ts';
import type { JsonObject, SessionSource } from '../log/events.ts';
import type { sessionQueries } from '../views/queries.ts';
import type { trialQueryParams } from '../views/trials/shapes.ts';
import type { TrialQueries } from '../views/trials/views.ts';
import type { BrowserSettings } from './browser.ts';
import type { LogQueries, logQueries } from './logs.ts';
import type { SidecarQueries } from './sidecar.ts';

export interface ConnectionView extends Connection {
  isDefault: boolean;
  /** Why it cannot be used from this daemon, such as a variable that is not set. */
  problem?: string;
}

export interface SlashCommand {
  name: string;
  description: string;
  plugin: string;
}

export interface PluginView {
  name: string;
  description: string;
  version?: string;
  source?: string;
  builtIn: boolean;
  enabled: boolean;
  commands: SlashCommand[];
  skills: { name: string; description: string }[];
  problems: string[];
}

export interface MemoryFile {
  path: string;
  content: string;
  updatedAt: number;
}

/** Queries with no parameters, about the user's kernel. */
export interface KernelQueries {
  'sessions.list': SessionRecord[];
  'connections.list': ConnectionView[];
  'defaults.get': { config: SessionConfig; prices: JsonObject };
  'plugins.list': PluginView[];
  /** The commands of enabled plugins. `turn.send` expands a prompt that starts with one. */
  'commands.list': SlashCommand[];
  'memory.list': MemoryFile[];
  'browser.settings': BrowserSettings;
}

type SessionQueries = typeof sessionQueries;
export type SessionQueryName = keyof SessionQueries;
export type QueryName =
  SessionQueryName | keyof KernelQueries | keyof SidecarQueries | keyof LogQueries | keyof TrialQueries;

/** zod types an empty object as one that allows no key at all, which would rule out `sessionId`. */
type OwnParams<Params> = string extends keyof Params ? unknown : Params;

export type QueryParams<N extends QueryName> = N extends SessionQueryName
  ? { sessionId: string } & OwnParams<z.input<SessionQueries[N]['params']>>
  : N extends keyof SidecarQueries
    ? { sessionId: string }
    : N extends keyof LogQueries
      ? z.input<(typeof logQueries)[N]['params']>
      : N extends keyof TrialQueries
        ? { sessionId: string } & z.input<(typeof trialQueryParams)[N]>
        : Record<string, never>;

export type QueryResult<N extends QueryName> = N extends SessionQueryName
  ? ReturnType<SessionQueries[N]['run']>
  : N extends keyof KernelQueries
    ? KernelQueries[N]
    : N extends keyof SidecarQueries
      ? SidecarQueries[N]
      : N extends keyof LogQueries
        ? LogQueries[N]
        : N extends keyof TrialQueries
          ? TrialQueries[N]
          : never;

export interface SessionRecord {
  id: string;
  title: string;
  /** A title that the user gave is never replaced by an automatic one. */
  titledByUser: boolean;
  source: SessionSource;
  scripted: boolean;
  createdAt: number;
  updatedAt: number;
  lastSeq: number;
}
