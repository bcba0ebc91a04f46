/** Carries the user's mouse and keys to the page, and notes what they were aimed at. */
import PQueue from 'p-queue';
import type { BrowserInput } from '../../core/protocol/browser.ts';
import { TabClosed } from './devtools.ts';
import { quote, refuse } from './guards.ts';
import type { Page } from './page.ts';
import { chooseOption, describeTarget, openList } from './page-scripts.ts';
import type { UserActivity } from './user-activity.ts';

type Mouse = Extract<BrowserInput, { button: string }>;
type Wheel = Extract<BrowserInput, { type: 'wheel' }>;
type Key = Extract<BrowserInput, { key: string }>;

const MOUSE_EVENTS = { down: 'mousePressed', up: 'mouseReleased', move: 'mouseMoved' };
const MODIFIERS = { Alt: 1, Control: 2, Meta: 4, Shift: 8 };
/** They leave or send a field, so naming them gives nothing of a password away. */
const LEAVING_KEYS = ['Enter', 'Tab'];
/** On macOS these come from the menu bar, which a headless page lacks. */
const META_COMMANDS: Record<string, string> = { a: 'selectAll', z: 'undo', Z: 'redo' };
const DRAG_PIXELS = 8;

export class UserInput {
  private readonly page: Page;
  private readonly activity: UserActivity;
  private pressed?: { x: number; y: number; label: string };
  /** The keys typed where the field's value cannot be read. */
  private unseen = '';
  private readonly queue = new PQueue({ concurrency: 1 });

  constructor(page: Page, activity: UserActivity) {
    this.page = page;
    this.activity = activity;
  }

  /** In order, also among several viewers. */
  send(inputs: BrowserInput[], pageScale: number): Promise<void> {
    const sending = this.queue.add(async () => {
      for (const input of inputs) {
        await this.dispatch('x' in input ? { ...input, x: input.x / pageScale, y: input.y / pageScale } : input);
      }
    });
    // A click may close its own tab, and the pointer moves on before the next one is shown.
    return sending.catch((error: unknown) => {
      if (!(error instanceof TabClosed)) throw error;
    });
  }

  /** Answers the list that a click on a `<select>` opened. */
  async choose(position: number | undefined): Promise<void> {
    const { list } = this.page;
    this.page.show();
    if (position === undefined) return;
    const option = list?.options[position];
    if (!option || !(await chooseOption(this.page, position))) refuse('The page no longer has that option.');
    this.activity.did('click', `chose ${quote(option.label)} in ${list.label}`);
  }

  /** Resolves once all that was sent has been noted. */
  settled(): Promise<unknown> {
    return this.queue.add(() => {});
  }

  private async dispatch(input: BrowserInput): Promise<void> {
    if (this.page.dialog) return;
    if (input.type === 'down' || input.type === 'keyDown') this.page.show();
    if (input.type === 'text')
      return this.enter(input.text, () => this.page.ask('Input.insertText', { text: input.text }));
    if (input.type === 'wheel') return this.wheel(input);
    return 'key' in input ? this.key(input) : this.mouse(input);
  }

  private async mouse({ type, x, y, button, clicks, modifiers }: Mouse): Promise<void> {
    if (type === 'down') {
      const { label } = await describeTarget(this.page, { x, y });
      const options = button === 'left' && label.startsWith('select') && (await openList(this.page, { x, y }));
      if (options) return this.page.show({ list: { label, options } });
      this.pressed = { x, y, label };
    }
    if (type === 'up' && this.page.list) return;
    if (type === 'up') this.noteRelease(x, y, button, clicks);
    const clickCount = type === 'move' ? 0 : clicks;
    await this.page.ask('Input.dispatchMouseEvent', { type: MOUSE_EVENTS[type], x, y, button, clickCount, modifiers });
  }

  private noteRelease(x: number, y: number, button: string, clicks: number): void {
    const from = this.pressed;
    if (!from) return;
    const at = (point: { x: number; y: number }) => `(${Math.round(point.x)}, ${Math.round(point.y)})`;
    const verb = button === 'left' ? (clicks === 2 ? 'double-clicked' : 'clicked') : `${button}-clicked`;
    const isDrag = Math.hypot(x - from.x, y - from.y) > DRAG_PIXELS;
    const text = isDrag
      ? `dragged ${from.label} from ${at(from)} to ${at({ x, y })}`
      : `${verb} ${from.label} at ${at(from)}`;
    this.pressed = undefined;
    this.unseen = '';
    this.activity.did('click', text);
  }

  private async wheel({ type: _, ...wheel }: Wheel): Promise<void> {
    const { deltaX, deltaY } = wheel;
    const isSideways = Math.abs(deltaX) > Math.abs(deltaY);
    this.activity.scrolled(isSideways ? (deltaX > 0 ? 'right' : 'left') : deltaY > 0 ? 'down' : 'up');
    await this.page.ask('Input.dispatchMouseEvent', { type: 'mouseWheel', ...wheel });
  }

  private async key({ type, key, code, keyCode, modifiers }: Key): Promise<void> {
    const isShortcut = (modifiers & (MODIFIERS.Control | MODIFIERS.Meta)) !== 0;
    const character = /^.$/u.test(key) && !isShortcut ? key : undefined;
    const command = modifiers & MODIFIERS.Meta ? META_COMMANDS[key] : undefined;
    const event = { type, key, code, modifiers, windowsVirtualKeyCode: keyCode };
    const down = { text: key === 'Enter' ? '\r' : character, commands: command ? [command] : [] };
    const press = () => this.page.ask('Input.dispatchKeyEvent', type === 'keyDown' ? { ...event, ...down } : event);
    if (type === 'keyUp' || Object.hasOwn(MODIFIERS, key)) {
      await press();
      return;
    }
    if (character !== undefined) return this.enter(character, press);

    const held = Object.entries(MODIFIERS).flatMap(([name, bit]) => (modifiers & bit ? [name] : []));
    const note = () => this.activity.did('key', `pressed ${[...held, key].join('+')}`);
    if (!LEAVING_KEYS.includes(key)) return this.enter('', press, note);
    this.unseen = '';
    note();
    await press();
  }

  /** The focus is read on both sides of the key, since a page may move it into a password field at any moment. */
  private async enter(text: string, send: () => Promise<unknown>, noteKey?: () => void): Promise<void> {
    const before = await describeTarget(this.page);
    await send();
    const after = await describeTarget(this.page);
    const hidden = [before, after].find(({ kind }) => kind === 'password' || kind === 'unknown');
    if (!hidden) return noteKey ? noteKey() : this.activity.typed(text, before.label);
    this.unseen += text;
    this.activity.secrets.note(after.value ?? this.unseen);
    this.activity.typedUnseen(hidden.label);
  }
}
