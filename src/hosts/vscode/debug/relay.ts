/**
 * Stands between the editor and the adapter's process, since only here can a message be made to wait: Continue until
 * unsaved edits are on disk, and a stop until its document is open beside the X-ray panel and not over it.
 */
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import type { DebugProtocol as Dap } from '@vscode/debugprotocol';
import PQueue from 'p-queue';
import * as vscode from 'vscode';
import { type Message, StreamMessageReader, StreamMessageWriter } from 'vscode-jsonrpc/node';
import { messageOf } from '../../../core/log/user-error.ts';
import { type DebugEvents, TOOLS_RUN_AGAIN } from '../../../core/protocol/debugger.ts';
import { kernelHome } from '../../../runtime/paths.ts';
import type { Extension } from '../extension.ts';
import { fieldsOf } from '../fields.ts';
import { CALL_FILE, CallDocuments } from './call-documents.ts';
import { Stops } from './stops.ts';

/** As in package.json. */
const CALL_MIME_TYPE = 'application/x-agent-xray-call';
const GOING_ON = ['continue', 'next', 'stepIn', 'stepOut'];
/** Each of these reads a paused call's documents, or writes them. */
const NEEDS_EDITS = [...GOING_ON, 'setVariable', 'agentXray.keepEdits', 'agentXray.answerDocument'];
/** These end the run, so they go ahead even where a document cannot be saved. */
const ENDING = ['restartFrame', 'restart', 'terminate', 'disconnect'];

export class Relay implements vscode.DebugAdapter {
  private readonly ext: Extension;
  private readonly adapter: ChildProcessWithoutNullStreams;
  private readonly writer: StreamMessageWriter;
  private readonly documents = new CallDocuments();
  private readonly sent = new vscode.EventEmitter<vscode.DebugProtocolMessage>();
  private readonly toAdapter = new PQueue({ concurrency: 1 });
  private readonly toEditor = new PQueue({ concurrency: 1 });
  private readonly unanswered = new Map<number, Dap.Request>();
  private readonly stops: Stops;
  private readonly watching: vscode.Disposable;
  private ending?: string;
  readonly onDidSendMessage = this.sent.event;

  constructor(ext: Extension, session: vscode.DebugSession) {
    this.ext = ext;
    this.stops = new Stops(session);
    this.watching = vscode.debug.onDidChangeActiveStackItem((item) => ext.background(this.stops.reveal(item)));
    // On a desktop, the editor's Node is the editor itself.
    const env = { ...process.env, ELECTRON_RUN_AS_NODE: '1', AGENT_XRAY_HOME: kernelHome(process.env) };
    this.adapter = spawn(process.execPath, [ext.context.asAbsolutePath('dist/cli.cjs'), 'dap'], { env });
    // DAP frames its messages as JSON-RPC does.
    this.writer = new StreamMessageWriter(this.adapter.stdin);
    new StreamMessageReader(this.adapter.stdout).listen((message) =>
      ext.background(this.toEditor.add(() => this.passToEditor(message as unknown as Dap.ProtocolMessage))),
    );
    this.adapter.stderr.on('data', (text: Buffer) => ext.log.warn(text.toString().trimEnd()));
    this.adapter.on('error', (error) => ext.log.error(error));
    this.adapter.on('close', (code, signal) => ext.background(this.toEditor.add(() => this.ended(signal ?? code))));
  }

  handleMessage(message: vscode.DebugProtocolMessage): void {
    this.ext.background(this.toAdapter.add(() => this.passToAdapter(message as Dap.ProtocolMessage)));
  }

  /** The adapter ends the program, and then itself, when its input ends. */
  dispose(): void {
    this.ending ??= 'The debugger has stopped.';
    this.ext.background(this.toAdapter.add(() => this.adapter.stdin.end()));
    this.ext.background(this.documents.close().finally(() => this.documents.dispose()));
    this.watching.dispose();
    this.sent.dispose();
  }

  private async passToAdapter(message: Dap.ProtocolMessage): Promise<void> {
    if (message.type === 'request') {
      const request = message as Dap.Request;
      try {
        if ([...NEEDS_EDITS, ...ENDING].includes(request.command)) await this.documents.save();
      } catch (error) {
        if (!ENDING.includes(request.command)) return this.refuse(request, messageOf(error));
      }
      if (this.ending && !this.adapter.stdin.writable) return this.refuse(request, this.ending);
      this.unanswered.set(request.seq, request);
    }
    await this.writer.write(message as unknown as Message);
  }

  private async passToEditor(message: Dap.ProtocolMessage): Promise<void> {
    try {
      if (message.type === 'event') await this.hearEvent(message as Dap.Event);
      if (message.type === 'response') await this.hearResponse(message as Dap.Response);
    } finally {
      this.sent.fire(message);
    }
  }

  private async hearEvent({ event, body }: Dap.Event): Promise<void> {
    const fields = fieldsOf(body);
    if (event === 'stopped') {
      const stop = body as Dap.StoppedEvent['body'];
      const { threadId = 0, description = '' } = stop;
      stop.preserveFocusHint = this.stops.add(threadId);
      this.documents.stopped(threadId, description);
    }
    if (event === 'output' && fields.category === 'important' && String(fields.output).startsWith(TOOLS_RUN_AGAIN)) {
      // It asks for no decision, so it is no notification. The Debug Console keeps it.
      (body as Dap.OutputEvent['body']).category = 'console';
      this.ext.news.sayOnce(TOOLS_RUN_AGAIN);
    }
    if (event === 'continued') await this.wentOn(fields.allThreadsContinued ? undefined : Number(fields.threadId));
    if (event === 'terminated') await this.documents.close();
    if (event === 'agentXray.document') {
      const { path, problem } = body as DebugEvents['agentXray.document'];
      this.documents.mark(path, problem);
    }
  }

  private async hearResponse(response: Dap.Response): Promise<void> {
    const asked = fieldsOf(this.unanswered.get(response.request_seq)?.arguments);
    this.unanswered.delete(response.request_seq);
    const threadId = Number(asked.threadId);
    if (!response.success) return;
    if (GOING_ON.includes(response.command)) {
      await this.wentOn(threadId);
    } else if (response.command === 'agentXray.answerDocument') {
      this.documents.addAnswer((response.body as { path: string }).path, threadId);
    } else if (response.command === 'source') {
      // An earlier call's text then wraps as a paused one's does.
      (response as Dap.SourceResponse).body.mimeType = CALL_MIME_TYPE;
    } else if (response.command === 'stackTrace' && !asked.startFrame) {
      const [top] = (response as Dap.StackTraceResponse).body.stackFrames;
      const path = top?.source?.path;
      if (!top || path === undefined || !CALL_FILE.test(path)) return;
      this.documents.add(path, threadId);
      await this.stops.open(threadId, top.id, path);
    }
  }

  private wentOn(threadId?: number): Promise<void> {
    this.stops.remove(threadId);
    return this.documents.close(this.documents.of(threadId));
  }

  private ended(status: string | number | null): void {
    const wasExpected = this.ending !== undefined || status === 0;
    this.ending ??= 'The debugger has stopped.';
    if (!wasExpected) {
      const why = typeof status === 'string' ? `It got ${status}.` : 'The Agent X-ray output says why.';
      this.ext.showError(new Error(`The debugger ended unexpectedly. ${why}`));
      this.ext.background(this.documents.removeFiles());
    }
    for (const request of this.unanswered.values()) this.refuse(request, this.ending);
    this.unanswered.clear();
    this.sent.fire({ seq: 0, type: 'event', event: 'terminated' } satisfies Dap.Event);
  }

  private refuse({ seq, command }: Dap.Request, message: string): void {
    // Once the adapter has ended, the editor's own requests fail too, and those are no news.
    const error = { id: 1, format: message, showUser: this.ending === undefined };
    const failure = { seq: 0, type: 'response', request_seq: seq, command, success: false, message, body: { error } };
    this.sent.fire(failure satisfies Dap.ErrorResponse);
  }
}
