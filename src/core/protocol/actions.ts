/** Named actions: the only way for a client to change anything. A client asks or decides; it never writes events. */
import { z } from 'zod';
import type { Struck } from '../log/events.ts';
import { strikeOptions } from '../share/options.ts';
import { PARTS } from '../log/config.ts';
import { CODING_AGENT_IDS } from '../text/coding-agents.ts';
import { orderShape } from '../views/trials/shapes.ts';
import { browserControl, browserInput, browserSettings, browserStatus, browserView } from './browser.ts';

/** Raised only when an existing action or query changes its meaning; additions keep it. */
export const PROTOCOL_VERSION = 1;

const id = z.string().min(1).max(200);
const text = z.string().max(4_000_000);
const prompt = text.refine((value) => value.trim() !== '', 'is empty');
const path = z.string().min(1).max(4096);
const httpUrl = z.url({ protocol: /^https?$/ });
const rule = z.enum(['allow', 'ask', 'deny']);
const none = z.strictObject({});

/** Objects merge one level deep; a null rule removes that tool's entry from the policy. */
const configPatch = z
  .strictObject({
    connectionId: id,
    model: id,
    instructions: text,
    parts: z.partialRecord(z.enum(PARTS), z.boolean()),
    policy: z.record(id, rule.nullable()),
    limits: z.strictObject({ stepsPerTurn: z.int().positive(), usdPerTurn: z.number().positive() }).partial(),
    compactAtTokens: z.int().positive().nullable(),
    services: z.strictObject({ arxivApiUrl: httpUrl, arxivUrl: httpUrl, openAlexUrl: httpUrl }).partial(),
    imageModel: id,
  })
  .partial();
export type ConfigPatch = z.infer<typeof configPatch>;

const decision = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('approve'), forSession: z.boolean().optional() }),
  z.strictObject({ type: z.literal('edit'), args: z.record(z.string(), z.json()) }),
  z.strictObject({ type: z.literal('reject'), reason: text.optional() }),
  z.strictObject({ type: z.literal('answer'), text }),
]);

const connectionFields = {
  name: id,
  api: z.enum(['openai-responses', 'openai-chat', 'anthropic-messages']),
  baseUrl: httpUrl,
  model: id,
  offers: z.array(z.enum(['completions', 'images'])).min(1),
  credential: z.discriminatedUnion('kind', [
    z.strictObject({ kind: z.literal('none') }),
    z.strictObject({ kind: z.literal('editor') }),
    z.strictObject({ kind: z.literal('env'), variable: z.string().regex(/^[A-Za-z_]\w*$/) }),
  ]),
};

const playback = {
  pace: z.enum(['recorded', 'instant']).default('recorded'),
  /** Whether gates are decided as they were in the recording, or wait for the viewer. */
  decisions: z.enum(['recorded', 'ask']).default('ask'),
};

function action<Shape extends z.ZodRawShape, Result extends z.ZodType = typeof none>(
  summary: string,
  params: Shape,
  result?: Result,
) {
  return { summary, params: z.strictObject(params), result: (result ?? none) as Result };
}

const sessionId = id;
const newSession = z.object({ sessionId });

/** Carried out by the daemon that owns the session. */
export const sessionActions = {
  'turn.send': action(
    'Starts a turn, or queues the prompt while one runs.',
    { sessionId, text: prompt },
    z.object({ promptId: id, queued: z.boolean() }),
  ),
  'turn.withdraw': action('Takes a queued prompt back.', { sessionId, promptId: id }),
  'turn.cancel': action('Stops the running or waiting turn, or a compaction; what was streamed stays.', { sessionId }),
  'turn.resume': action(
    'Goes on with the last turn after it failed, was cancelled or was cut. A session whose connection was removed moves to the default one. A replay that left its recording goes back to its last gate.',
    { sessionId },
  ),
  'turn.rewind': action(
    'Forks a branch from just before a turn, and runs this prompt in its place.',
    { sessionId, turn: id, text: prompt },
    z.object({ branch: id }),
  ),
  'branch.select': action('Makes another branch the current one.', { sessionId, branch: id }),
  'gate.decide': action('Decides an approval, question or limit. The first decision wins.', {
    sessionId,
    gateId: id,
    decision,
  }),
  'session.configure': action("Changes the session's model, parts, policy or limits.", {
    sessionId,
    config: configPatch,
  }),
  'session.compact': action('Replaces the older messages with a summary, for the model only.', { sessionId }),
  'files.edit': action(
    "Writes or deletes (null) the agent's text files, all or none. `baseHash` is the SHA-256 of the content that was read, or null for a new file; a mismatch is a conflict, as is an edit outside `/memories/` during a turn.",
    {
      sessionId,
      changes: z.array(z.strictObject({ path, content: text.nullable(), baseHash: id.nullish() })).min(1),
    },
  ),
  'assets.edit': action('Stores a binary by path, or deletes it (null).', {
    sessionId,
    path,
    mimeType: id.optional(),
    base64: z.base64().max(48_000_000).nullable(),
  }),
};

/** Carried out by whichever daemon is asked. */
export const kernelActions = {
  'connection.add': action('Adds a connection. The first becomes the default.', connectionFields, z.object({ id })),
  'connection.update': action("Changes a connection's name, model, capabilities or where its key is.", {
    id,
    name: connectionFields.name.optional(),
    model: connectionFields.model.optional(),
    offers: connectionFields.offers.optional(),
    credential: connectionFields.credential.optional(),
  }),
  'connection.remove': action('Removes a connection.', { id }),
  'connection.test': action(
    'Asks the server for its models, which costs nothing.',
    { id },
    z.object({ ok: z.boolean(), message: z.string(), models: z.array(z.string()) }),
  ),
  'connection.lend': action("Lends a key for this connection and URL, held in the daemon's memory only.", {
    id,
    baseUrl: httpUrl,
    key: z.string().min(1).max(8192),
  }),
  'defaults.set': action('Changes what new sessions start with.', { config: configPatch }),
  'prices.set': action('Replaces the price overrides.', { overrides: z.record(z.string(), z.json()) }),
  'browser.configure': action("Changes the browser's settings.", { settings: browserSettings.partial() }),
  'plugin.install': action(
    'Copies a plugin from a folder or git URL, disabled.',
    { source: path },
    z.object({ name: id }),
  ),
  'plugin.enable': action('Enables or disables a plugin.', { name: id, enabled: z.boolean() }),
  'plugin.remove': action('Removes a plugin.', { name: id }),
};

/** Carried out by the daemon itself, since no running session is involved yet. */
export const daemonActions = {
  'session.create': action(
    'Creates a session from the defaults.',
    { title: id.optional(), config: configPatch.optional() },
    newSession,
  ),
  'session.rename': action('Renames a session.', { sessionId, title: id }),
  'session.delete': action('Stops a session, deletes it and frees its space.', { sessionId }),
  'session.import': action('Stores any file that can be read as a session. Nothing runs.', { path }, newSession),
  'session.export': action(
    'Writes a session to a file.',
    {
      sessionId,
      format: z.enum(['recording', 'har', 'csv', 'otlp', 'html']),
      path,
      includeContent: z.boolean().optional(),
      ...strikeOptions.shape,
    },
    z.object({ warnings: z.array(z.string()), struck: z.custom<Struck>().optional() }),
  ),
  'otlp.send': action(
    "Sends a session's spans to the OpenTelemetry collector that is set up.",
    { sessionId, includeContent: z.boolean().optional() },
    z.object({ spans: z.int(), address: z.string() }),
  ),
  'otlp.configure': action('Sets the collector for daemons whose environment names none. No `endpoint` turns it off.', {
    endpoint: path.optional(),
    includeContent: z.boolean().optional(),
  }),
  'session.replay': action('Runs the harness again, answered from a recording.', { path, ...playback }, newSession),
  'server.attach': action(
    "Creates a session for a graph on a LangGraph server, with the earlier turns of `thread` if one is named. `folder` names a dev server that this daemon's editor runs.",
    {
      url: httpUrl,
      graph: id.optional(),
      thread: id.optional(),
      credential: connectionFields.credential.default({ kind: 'none' }),
      folder: path.optional(),
    },
    newSession,
  ),
  'demo.start': action('Replays a bundled, scripted demo.', { name: id.default('review'), ...playback }, newSession),
};

/** Carried out by the daemon that has the session's browser. They are not stored, so sending one again repeats it. */
export const browserActions = {
  'browser.status': action('Checks that the CLI and Chrome work.', { sessionId: sessionId.optional() }, browserStatus),
  'browser.close': action("Closes the session's browser.", { sessionId }, z.object({ wasOpen: z.boolean() })),
  'browser.watch': action(
    'Waits briefly for a view of the browser other than `version`. Frames flow while somebody keeps asking.',
    { sessionId, version: id.optional(), frameId: id.optional() },
    browserView,
  ),
  'browser.input': action('Sends mouse and keyboard events to the page.', {
    sessionId,
    inputs: z.array(browserInput).max(1000),
  }),
  'browser.control': action('Opens, reloads or resizes the page, moves in its history, or answers its dialog.', {
    sessionId,
    control: browserControl,
  }),
};

/** The X-ray's own use of a model, by whichever daemon is asked. None of it enters the session's log or totals. */
export const sidecarActions = {
  'tutor.ask': action(
    'Asks the tutor about a session, or one event of it, and returns once the answer has begun; `sidecar.answers` has it. With no connection, or without `useModel`, it is answered from the log alone.',
    {
      sessionId,
      question: prompt.max(8000),
      selection: z.strictObject({ seq: z.int().positive(), row: z.string().max(4096).optional() }).optional(),
      useModel: z.boolean().default(true),
    },
    z.object({ id }),
  ),
  'tutor.stop': action("Stops the tutor's answer; what was streamed stays.", { sessionId }),
  'session.suggestTitle': action(
    "Has a live session's model name it from its first exchange, in the background: once, and never over a user's title.",
    { sessionId },
    z.object({ asked: z.boolean() }),
  ),
};

/** A recorded call, sent again by whichever daemon is asked. None of it enters the session's log or totals. */
const trialActions = {
  'trial.send': action(
    'Sends the call at `seq` to a connection, with `edit` applied, and returns once that has begun; `trials.list` has the answers. `trial.plan` gives the price first.',
    { sessionId, connectionId: id, ...orderShape },
    z.object({ id }),
  ),
  'trial.stop': action('Stops a trial. What has arrived stays, and the rest is not sent.', { sessionId, id }),
  'trial.remove': action('Stops a trial and deletes it.', { sessionId, id }),
};

/** About coding agents' logs, by whichever daemon is asked. Nothing is ever written to a log's folder. */
export const logActions = {
  'logs.allow': action(
    "Allows reading a coding agent's standard folders, or takes that back and forgets what was read.",
    { agent: z.enum(CODING_AGENT_IDS), allowed: z.boolean() },
  ),
  'logs.open': action(
    "Opens one coding agent's log where it lies, and follows it as it grows. Any other file gives no `sessionId`.",
    { path },
    z.object({ sessionId: id.optional() }),
  ),
  'spend.refresh': action(
    'Starts counting what is new in the allowed logs and the stored sessions. `takeApart` also works out their tools and findings.',
    { takeApart: z.boolean().default(false) },
  ),
  'spend.cancel': action('Stops that. What has been read is kept.', {}),
};

export const actions = {
  ...daemonActions,
  ...sessionActions,
  ...kernelActions,
  ...browserActions,
  ...sidecarActions,
  ...trialActions,
  ...logActions,
};

export type ActionName = keyof typeof actions;
export type SessionActionName = keyof typeof sessionActions;
export type ActionInput<N extends ActionName> = z.input<(typeof actions)[N]['params']>;
export type ActionParams<N extends ActionName> = z.output<(typeof actions)[N]['params']>;
export type ActionResult<N extends ActionName> = z.output<(typeof actions)[N]['result']>;

/** Who asks, and how a handler makes its effect happen once. */
export interface Caller {
  by: string;
  /**
   * Runs `effect` in one durable transaction that also remembers its result under the action's id. A handler that
   * writes to the store does so in here, once, and returns the result.
   */
  commit<Result>(effect: () => Result): Result;
}

export type Handlers<Names extends ActionName> = {
  [N in Names]: (params: ActionParams<N>, caller: Caller) => ActionResult<N> | Promise<ActionResult<N>>;
};
export type SessionActions = Handlers<SessionActionName>;
export type KernelActions = Handlers<keyof typeof kernelActions>;
export type SidecarActions = Handlers<keyof typeof sidecarActions>;
export type TrialActions = Handlers<keyof typeof trialActions>;
export type LogActions = Handlers<keyof typeof logActions>;
export type DaemonActions = Handlers<keyof typeof daemonActions>;
