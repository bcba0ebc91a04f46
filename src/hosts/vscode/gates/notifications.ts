/**
 * A gate whose card is out of sight gets a notification, once. That goes when the gate is decided, wherever that
 * happens, or when the chat shows the card.
 */
import * as vscode from 'vscode';
import type { Decision, Gate } from '../../../core/log/events.ts';
import { abilitiesOf } from '../../../core/session/abilities.ts';
import { plainText } from '../../../core/text/plain-text.ts';
import { showChat } from '../chat-view.ts';
import type { Extension } from '../extension.ts';
import { askInOwnWords } from '../quick-input.ts';
import type { SessionGate } from '../session-watch.ts';
import { decide, stillWaiting } from './decide.ts';
import { gateMessage } from './gate-message.ts';
import { registerNotices } from './notice.ts';

const WAS_BUSY = 'wasBusy';

interface Asking {
  isReplay: boolean;
  token: vscode.CancellationToken;
}

/** Asks for whatever else a choice needs. No decision means that the user backed out, or decides elsewhere. */
type Choice = (gate: SessionGate, asking: Asking) => Decision | undefined | Promise<Decision | undefined>;

const approve: Choice = () => ({ type: 'approve' });
const refuse: Choice = () => ({ type: 'reject' });

const CHOICES: Record<Gate['type'], Record<string, Choice>> = {
  approval: { Approve: approve, 'Edit…': edit, 'Reject…': rejectWithReason },
  rerun: { 'Run Again': approve, Skip: refuse },
  limit: { 'Go On': approve, Stop: refuse },
  question: { 'Answer…': answer, Decline: refuse },
  interrupt: { 'Answer…': answerWithJson },
};

function choicesOf(gate: Gate): [label: string, Choice][] {
  if (gate.type === 'interrupt' && gate.before) return [['Go On', approve]];
  const all = Object.entries(CHOICES[gate.type]);
  const allowed = gate.type === 'approval' ? (gate.allowed ?? []) : [];
  return allowed.length === 0 ? all : all.filter(([label]) => allowed.includes(label.replace('…', '').toLowerCase()));
}

export function registerGateNotifications(ext: Extension): void {
  const showNotice = registerNotices(ext);
  /** `decided` closes any question that the notification opened, and `needless` the notification itself. */
  const announced = new Map<string, Record<'decided' | 'needless', vscode.CancellationTokenSource>>();
  /** The messages that are on screen. A gate with the same words waits for its turn. */
  const showing = new Set<string>();

  function messageOf(gate: SessionGate): string {
    const record = ext.sessions.recordOf(gate.sessionId);
    const place = record && record.id !== ext.focus.current.sessionId ? `In “${plainText(record.title, 60)}”: ` : '';
    return place + gateMessage(gate);
  }

  async function announce(key: string, gate: SessionGate, message: string): Promise<void> {
    const [decided, needless] = [new vscode.CancellationTokenSource(), new vscode.CancellationTokenSource()];
    announced.set(key, { decided, needless });
    const record = ext.sessions.recordOf(gate.sessionId);
    const asking = { isReplay: record !== undefined && !abilitiesOf(record).prompt, token: decided.token };
    const choose = (choice: Choice) => async () => {
      if (!(await stillWaiting(ext, gate))) return;
      const decision = await choice(gate, asking);
      if (decision) await decide(ext, gate, decision);
    };
    const choices = choicesOf(gate.gate).map(([label, choice]) => [label, choose(choice)] as const);
    showing.add(message);
    await showNotice(message, Object.fromEntries(choices), needless.token).finally(() => showing.delete(message));
    update();
  }

  function update(): void {
    const waiting = new Map(ext.sessions.gates.map((gate) => [`${gate.sessionId} ${gate.seq}`, gate]));
    for (const [key, { decided, needless }] of announced) {
      const gate = waiting.get(key);
      if (!gate || ext.chat.shows(gate.sessionId)) needless.cancel();
      if (gate) continue;
      decided.cancel();
      announced.delete(key);
    }
    if (!vscode.workspace.getConfiguration('agentXray').get('notifications', true)) return;
    for (const [key, gate] of waiting) {
      if (announced.has(key) || ext.chat.shows(gate.sessionId)) continue;
      const message = messageOf(gate);
      if (!showing.has(message)) announce(key, gate, message).catch((error: unknown) => ext.showError(error));
    }
  }

  const { workspaceState } = ext.context;
  ext.keep(
    ext.chat.onChange(update),
    ext.sessions.onChange(() => {
      update();
      const { busy } = ext.sessions;
      if (workspaceState.get(WAS_BUSY, false) !== busy) void workspaceState.update(WAS_BUSY, busy);
    }),
  );
  // A window that reloads in the middle of a turn says what waits, even with our views closed.
  if (workspaceState.get(WAS_BUSY, false)) ext.background(ext.client.query('sessions.list', {}));

  ext.command('agentXray.showWaiting', async () => {
    const { gates } = ext.sessions;
    const gate = gates.find(({ sessionId }) => sessionId === ext.focus.current.sessionId) ?? gates[0];
    if (!gate) return ext.news.say('Nothing is waiting for you.');
    ext.focus.set({ sessionId: gate.sessionId, explaining: false });
    await showChat();
  });
}

async function edit({ sessionId, gateId }: SessionGate): Promise<undefined> {
  await vscode.commands.executeCommand('agentXray.editArguments', { sessionId, gateId });
}

async function rejectWithReason(_gate: SessionGate, { isReplay, token }: Asking): Promise<Decision | undefined> {
  const reason = await vscode.window.showInputBox(
    {
      title: 'Reject',
      prompt: isReplay
        ? 'The model reads this, so a reason that is not in the recording stops the replay. Leave it empty to play on.'
        : 'The model reads this, so say what to do instead.',
      placeHolder: 'Reason (optional)',
      ignoreFocusOut: true,
    },
    token,
  );
  return reason === undefined ? undefined : { type: 'reject', reason: reason.trim() || undefined };
}

async function answerWithJson(gate: SessionGate, { token }: Asking): Promise<Decision | undefined> {
  const placeHolder = 'JSON is sent as that value, and anything else as text';
  const text = await vscode.window.showInputBox(
    { title: 'Answer the Interrupt', prompt: gateMessage(gate), placeHolder, ignoreFocusOut: true },
    token,
  );
  return text?.trim() ? { type: 'answer', text: text.trim() } : undefined;
}

async function answer({ gate }: SessionGate, { token }: Asking): Promise<Decision | undefined> {
  if (gate.type !== 'question') return undefined;
  const text = await askInOwnWords({
    title: plainText(gate.question, 200),
    placeholder: gate.choices.length > 0 ? 'Pick an answer, or type your own' : 'Type your answer',
    choices: gate.choices,
    token,
  });
  return text === undefined ? undefined : { type: 'answer', text };
}
