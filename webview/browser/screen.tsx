/** The live picture, and the way into the page. A text area takes the keys, since only one gets pastes and composed text. */
import { useRef, useState } from 'preact/hooks';
import type { BrowserFrame, BrowserInput } from '../../src/core/protocol/browser.ts';

const BUTTONS = ['left', 'middle', 'right'] as const;
const DOUBLE_CLICK_MS = 400;
const DOUBLE_CLICK_PIXELS = 4;
const PIXELS_PER_LINE = 40;

function modifiersOf(event: KeyboardEvent | MouseEvent): number {
  // Windows reports AltGr as Control and Alt, which would make a shortcut of a character.
  const [alt, control] = event.getModifierState('AltGraph') ? [false, false] : [event.altKey, event.ctrlKey];
  return [alt, control, event.metaKey, event.shiftKey].reduce((bits, held, bit) => bits + (Number(held) << bit), 0);
}

export function Screen({ frame, send }: { frame: BrowserFrame; send: (input: BrowserInput) => void }) {
  const keyboard = useRef<HTMLTextAreaElement>(null);
  const hint = useRef<HTMLParagraphElement>(null);
  const lastPress = useRef({ x: 0, y: 0, at: -Infinity, clicks: 0 });
  const [isInside, setInside] = useState(false);

  function pointOf(event: MouseEvent) {
    const box = (event.currentTarget as HTMLElement).getBoundingClientRect();
    const x = ((event.clientX - box.left) * frame.width) / box.width;
    const y = ((event.clientY - box.top) * frame.height) / box.height;
    return { x, y, modifiers: modifiersOf(event) };
  }

  function press(event: PointerEvent): void {
    const button = BUTTONS[event.button];
    if (!button) return;
    (event.currentTarget as HTMLElement).setPointerCapture(event.pointerId);
    keyboard.current?.focus({ preventScroll: true });
    const { clientX: x, clientY: y, timeStamp: at } = event;
    const last = lastPress.current;
    const isRepeat = at - last.at < DOUBLE_CLICK_MS && Math.hypot(x - last.x, y - last.y) < DOUBLE_CLICK_PIXELS;
    lastPress.current = { x, y, at, clicks: isRepeat ? (last.clicks % 3) + 1 : 1 };
    send({ type: 'down', ...pointOf(event), button, clicks: lastPress.current.clicks });
  }

  function release(event: PointerEvent): void {
    const button = BUTTONS[event.button];
    if (button) send({ type: 'up', ...pointOf(event), button, clicks: lastPress.current.clicks });
  }

  function move(event: PointerEvent): void {
    // A pointer that only passes over the picture must not undo the agent's hover.
    if (isInside) send({ type: 'move', ...pointOf(event), button: event.buttons & 1 ? 'left' : 'none', clicks: 0 });
  }

  function wheel(event: WheelEvent): void {
    event.preventDefault();
    const unit = [1, PIXELS_PER_LINE, frame.height][event.deltaMode] ?? 1;
    send({ type: 'wheel', ...pointOf(event), deltaX: event.deltaX * unit, deltaY: event.deltaY * unit });
  }

  function key(event: KeyboardEvent): void {
    const { key: name, code, shiftKey } = event;
    const isPaste = ((event.ctrlKey || event.metaKey) && name.toLowerCase() === 'v') || (shiftKey && name === 'Insert');
    if (isPaste || event.isComposing || ['Dead', 'Process', 'Unidentified'].includes(name)) return;
    // Unless it is stopped, the editor acts on the key too.
    event.preventDefault();
    event.stopPropagation();
    if (name === 'Escape' && !shiftKey) return hint.current?.focus();
    const modifiers = name === 'Escape' ? 0 : modifiersOf(event);
    // oxlint-disable-next-line typescript/no-deprecated -- Chrome edits text by this code alone
    send({ type: event.type === 'keydown' ? 'keyDown' : 'keyUp', key: name, code, keyCode: event.keyCode, modifiers });
  }

  /** Whatever reaches the text area, by paste or composition, goes on to the page. */
  function passOn(event: Event): void {
    const field = keyboard.current;
    if (!field?.value || (event instanceof InputEvent && event.isComposing)) return;
    send({ type: 'text', text: field.value });
    field.value = '';
  }

  const keepToPage = (event: Event) => {
    event.preventDefault();
    event.stopPropagation();
  };
  return (
    <>
      <div
        class="screen"
        data-inside={isInside}
        style={{ '--width': String(frame.width), '--height': String(frame.height) }}
        onPointerDown={press}
        onPointerUp={release}
        onPointerMove={move}
        onWheel={wheel}
        onMouseDown={keepToPage}
        onContextMenu={keepToPage}
      >
        <img src={`data:image/jpeg;base64,${frame.jpeg}`} alt="The live page" draggable={false} />
        <textarea
          ref={keyboard}
          class="sr-only"
          aria-label="Type into the page. Escape returns to the editor."
          spellcheck={false}
          onKeyDown={key}
          onKeyUp={key}
          onInput={passOn}
          onCompositionEnd={passOn}
          onFocus={() => setInside(true)}
          onBlur={() => setInside(false)}
        />
      </div>
      <p ref={hint} class="screen-hint muted clip" tabIndex={-1}>
        {isInside
          ? 'Your keys go to the page. Escape returns to the editor.'
          : 'Click the page to use it. The agent is told what you do.'}
      </p>
    </>
  );
}
