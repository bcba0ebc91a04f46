import * as vscode from 'vscode';
import type { SharedFocus } from './focus.ts';

/** Which session's conversation the user can see in the Chat view. */
export class ChatSight {
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly focus: SharedFocus;
  private readonly following: vscode.Disposable;
  private isVisible = false;
  readonly onChange = this.changed.event;

  constructor(focus: SharedFocus) {
    this.focus = focus;
    this.following = focus.onChange(() => this.changed.fire());
  }

  setVisible(isVisible: boolean): void {
    this.isVisible = isVisible;
    this.changed.fire();
  }

  shows(sessionId: string): boolean {
    const { current } = this.focus;
    // The tutor takes the conversation's place.
    return this.isVisible && current.sessionId === sessionId && !current.explaining;
  }

  dispose(): void {
    this.following.dispose();
    this.changed.dispose();
  }
}
