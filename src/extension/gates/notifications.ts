/** A notification for each gate that waits. The chat has the same card, because a toast hides itself. */
import * as vscode from 'vscode';
import type { Decision, Gate } from '../../log/events.ts';
import { showChat } from '../chat-view.ts';
import type { Extension } from '../extension.ts';
import { plainText } from '../plain-text.ts';
import { askInOwnWords } from '../quick-input.ts';
import type { SessionGate } from '../session-watch.ts';
import { decide, stillWaiting } from './decide.ts';
import { gateMessage } from './gate-message.ts';

const WAS_BUSY = 'wasBusy';

/** Asks for whatever else a button needs. No decision means that the user backed out, or decides elsewhere. */
type Choice = (gate: SessionGate, isReplay: boolean) => Decision | undefined | Promise<Decision | undefined>;

const approve: Choice = () => ({ type: 'approve' });
const refuse: Choice = () => ({ type: 'reject' });

const BUTTONS: Record<Gate['type'], Record<string, Choice>> = {
  approval: { Approve: approve, 'Edit…': edit, 'Reject…': rejectWithReason },
  rerun: { 'Run Again': approve, Skip: refuse },
  limit: { 'Go On': approve, Stop: refuse },
  question: { 'Answer…': answer },
  interrupt: { 'Answer…': answerWithJson },
};

function buttonsOf(gate: Gate): Record<string, Choice> {
  if (gate.type === 'interrupt' && gate.before) return { 'Go On': approve };
  return BUTTONS[gate.type];
}

export function registerGateNotifications(ext: Extension): void {
  let announced = new Set<string>();
  const showing = new Set<string>();

  async function announce(gate: SessionGate): Promise<void> {
    const elsewhere = gate.sessionId !== ext.focus.current.sessionId && ext.sessions.recordOf(gate.sessionId);
    const text = `${elsewhere ? `In “${plainText(elsewhere.title, 60)}”: ` : ''}${gateMessage(gate)}`;
    // The editor closes a notification when another has the same words.
    let message = text;
    for (let count = 2; showing.has(message); count++) message = `${text} (${count})`;

    const buttons = buttonsOf(gate.gate);
    showing.add(message);
    const picked = await vscode.window.showWarningMessage(message, ...Object.keys(buttons));
    showing.delete(message);
    if (picked === undefined || !(await stillWaiting(ext, gate))) return;
    const decision = await buttons[picked]?.(gate, ext.sessions.recordOf(gate.sessionId)?.source === 'replay');
    if (decision) await decide(ext, gate, decision);
  }

  const { workspaceState } = ext.context;
  ext.keep(
    ext.sessions.onChange(() => {
      const keyOf = ({ sessionId, seq }: SessionGate) => `${sessionId} ${seq}`;
      const { gates, busy } = ext.sessions;
      const fresh = gates.filter((gate) => !announced.has(keyOf(gate)));
      announced = new Set(gates.map(keyOf));
      if (vscode.workspace.getConfiguration('agentXray').get('notifications', true)) {
        for (const gate of fresh) announce(gate).catch((error: unknown) => ext.showError(error));
      }
      if (workspaceState.get(WAS_BUSY, false) !== busy) void workspaceState.update(WAS_BUSY, busy);
    }),
  );
  // A window that reloads in the middle of a turn says what waits, even with our views closed.
  if (workspaceState.get(WAS_BUSY, false)) ext.background(ext.client.query('sessions.list', {}));

  ext.command('agentXray.showWaiting', async () => {
    const { gates } = ext.sessions;
    const gate = gates.find(({ sessionId }) => sessionId === ext.focus.current.sessionId) ?? gates[0];
    if (!gate) return void vscode.window.showInformationMessage('Nothing is waiting for you.');
    ext.focus.set({ sessionId: gate.sessionId });
    await showChat();
  });
}

async function edit({ sessionId, gateId }: SessionGate): Promise<undefined> {
  await vscode.commands.executeCommand('agentXray.editArguments', { sessionId, gateId });
}

async function rejectWithReason(_gate: SessionGate, isReplay: boolean): Promise<Decision | undefined> {
  const reason = await vscode.window.showInputBox({
    title: 'Reject',
    prompt: isReplay
      ? 'The model reads this, so a reason that is not in the recording stops the replay. Leave it empty to play on.'
      : 'The model reads this, so say what to do instead.',
    placeHolder: 'Reason (optional)',
    ignoreFocusOut: true,
  });
  return reason === undefined ? undefined : { type: 'reject', reason: reason.trim() || undefined };
}

async function answerWithJson(): Promise<Decision | undefined> {
  const prompt = 'JSON is sent as that value, and anything else as text.';
  const text = await vscode.window.showInputBox({ title: 'Answer the Interrupt', prompt, ignoreFocusOut: true });
  return text?.trim() ? { type: 'answer', text: text.trim() } : undefined;
}

async function answer({ gate }: SessionGate): Promise<Decision | undefined> {
  if (gate.type !== 'question') return undefined;
  const text = await askInOwnWords({
    title: plainText(gate.question, 200),
    placeholder: gate.choices.length > 0 ? 'Pick an answer, or type your own' : 'Type your answer',
    choices: gate.choices,
  });
  return text === undefined ? undefined : { type: 'answer', text };
}
