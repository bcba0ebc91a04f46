import { noticeText } from '../gates/gate-message.ts';
import { showUntil } from '../gates/notice.ts';

/**
 * What the book says while its page is out of sight: a caption, a task or a hint. Each takes the place of the last, or
 * they would pile up over the rows that they speak of.
 */
export class Hints {
  private close?: () => void;

  show(message: string, label: string, command: string, ...args: string[]): void {
    this.dispose();
    const closed = new Promise<void>((resolve) => (this.close = resolve));
    const target = `command:${command}?${encodeURIComponent(JSON.stringify(args))}`;
    void showUntil(noticeText(message, [{ label, target }]), closed);
  }

  dispose(): void {
    this.close?.();
  }
}
