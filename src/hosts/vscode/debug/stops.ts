/** Which of one debug session's stops come to the front. Keys meant for one paused call must not reach another. */
import * as vscode from 'vscode';
import { showCallDocument } from './call-documents.ts';

interface Stop {
  isBehind: boolean;
  /** Once the editor has asked for its stack. */
  top?: { frameId: number; path: string };
}

export class Stops {
  private readonly session: vscode.DebugSession;
  /** By thread. */
  private readonly paused = new Map<number, Stop>();
  /** The thread that the editor is bringing to the front, which it tells us only later. */
  private coming?: number;

  constructor(session: vscode.DebugSession) {
    this.session = session;
  }

  /** True where the stop has to wait behind another of this session's. */
  add(threadId: number): boolean {
    const item = vscode.debug.activeStackItem;
    const isOurs = item?.session.id === this.session.id;
    const inFront = [this.coming, isOurs ? item.threadId : undefined];
    const waits = inFront.some((other) => other !== undefined && other !== threadId && this.paused.has(other));
    // The editor itself never leaves one session's frame for another session's stop.
    this.paused.set(threadId, { isBehind: waits || (!isOurs && item instanceof vscode.DebugStackFrame) });
    if (!waits) this.coming = threadId;
    return waits;
  }

  /** The editor reveals a document where it is open, and else opens it in whichever group was used last. */
  async open(threadId: number, frameId: number, path: string): Promise<void> {
    const stop = this.paused.get(threadId);
    if (!stop || stop.top) return;
    stop.top = { frameId, path };
    await showCallDocument(path, { preserveFocus: true, background: stop.isBehind });
  }

  /** Where a session ends, the editor goes to another's frame and does not show its document. */
  async reveal(item: typeof vscode.debug.activeStackItem): Promise<void> {
    if (!(item instanceof vscode.DebugStackFrame) || item.session.id !== this.session.id) return;
    const stop = this.paused.get(item.threadId);
    if (!stop?.isBehind || stop.top?.frameId !== item.frameId) return;
    stop.isBehind = false;
    await showCallDocument(stop.top.path, { preserveFocus: true });
  }

  /** With no thread, all have gone on. */
  remove(threadId?: number): void {
    if (threadId === undefined) this.paused.clear();
    else this.paused.delete(threadId);
    this.coming = undefined;
  }
}
