/** The toolkit's controls. No other file names them, so that the toolkit can be replaced. */
import {
  provideVSCodeDesignSystem,
  vsCodeButton,
  vsCodeCheckbox,
  vsCodeDropdown,
  vsCodeOption,
  vsCodeTextField,
} from '@vscode/webview-ui-toolkit';
import { type ComponentChildren, h } from 'preact';
import { Icon } from './icon.tsx';

provideVSCodeDesignSystem().register(
  vsCodeButton(),
  vsCodeCheckbox(),
  vsCodeDropdown(),
  vsCodeOption(),
  vsCodeTextField(),
);

const element = (tag: string, props: Record<string, unknown>, ...children: ComponentChildren[]) =>
  h(`vscode-${tag}`, props, ...children);

const controlOf = (event: Event) => event.currentTarget as HTMLInputElement;
const startIcon = (name?: string) => name && <span slot="start" class={`codicon codicon-${name}`} aria-hidden="true" />;

interface ButtonProps {
  onClick: () => void;
  appearance?: 'primary' | 'secondary';
  icon?: string;
  title?: string;
  disabled?: boolean;
  children: ComponentChildren;
}

export function Button({ onClick, appearance = 'primary', icon, title, disabled = false, children }: ButtonProps) {
  const props = { appearance, title, disabled, onClick: () => disabled || onClick() };
  return element('button', props, children, startIcon(icon));
}

interface ToolButtonProps {
  icon: string;
  label: string;
  onClick: () => void;
  disabled?: boolean;
  /** Makes it a toggle. */
  pressed?: boolean;
  /** Visible text; without it the label is only a tooltip. */
  children?: ComponentChildren;
}

/** A quiet button, as in the editor's own toolbars. */
export function IconButton({ icon, label, onClick, disabled, pressed, children }: ToolButtonProps) {
  return (
    <button
      type="button"
      class="tool-button"
      title={label}
      aria-label={children ? undefined : label}
      aria-pressed={pressed}
      disabled={disabled}
      onClick={() => onClick()}
    >
      <Icon name={icon} />
      {children && <span>{children}</span>}
    </button>
  );
}

/** An action inside a sentence. */
export function LinkButton(props: { onClick: () => void; title?: string; children: ComponentChildren }) {
  return (
    <button type="button" class="link-button" title={props.title} onClick={() => props.onClick()}>
      {props.children}
    </button>
  );
}

interface TextProps {
  /** Read by screen readers; not shown. */
  label: string;
  value: string;
  onInput: (value: string) => void;
  onKeyDown?: (event: KeyboardEvent) => void;
  placeholder?: string;
  disabled?: boolean;
  icon?: string;
}

export function TextField({ label, onInput, placeholder = '', disabled = false, icon, ...rest }: TextProps) {
  const handleInput = (event: Event) => onInput(controlOf(event).value);
  const props = { ...rest, 'aria-label': label, placeholder, disabled, onInput: handleInput };
  return element('text-field', props, <span class="sr-only">{label}</span>, startIcon(icon));
}

interface CheckboxProps {
  label: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
  disabled?: boolean;
}

export function Checkbox({ label, checked, onChange, disabled = false }: CheckboxProps) {
  // The toolkit also reports a change that we made ourselves.
  const handleChange = (event: Event) => controlOf(event).checked !== checked && onChange(!checked);
  return element('checkbox', { checked, disabled, 'aria-label': label, onChange: handleChange }, label);
}

interface DropdownProps<Value> {
  label: string;
  value: Value;
  options: readonly { value: Value; label: string }[];
  onChange: (value: Value) => void;
  disabled?: boolean;
}

export function Dropdown<Value extends string>({ label, value, options, onChange, disabled }: DropdownProps<Value>) {
  const handleChange = (event: Event) => controlOf(event).value !== value && onChange(controlOf(event).value as Value);
  // The toolkit's dropdown loses its value when its options change, so other options make a new one.
  const key = JSON.stringify(options);
  return element(
    'dropdown',
    { key, value, 'aria-label': label, title: label, disabled: disabled ?? false, onChange: handleChange },
    options.map((option) => element('option', { key: option.value, value: option.value }, option.label)),
  );
}

export type Tone = 'neutral' | 'good' | 'warning' | 'error';

/** Drawn in CSS, because the toolkit's tag breaks the content security policy. */
export function Badge(props: { tone?: Tone; icon?: string; title?: string; children: ComponentChildren }) {
  return (
    <span class="badge" data-tone={props.tone ?? 'neutral'} title={props.title}>
      {props.icon && <Icon name={props.icon} />}
      {props.children}
    </span>
  );
}
