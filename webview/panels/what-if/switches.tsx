/** The changes that can be ticked. Typing in a change's field ticks it. */
import type { ComponentChildren } from 'preact';
import type { Changes, Fix } from '../../../src/core/answers/what-if/views.ts';
import { describeSaving } from '../../../src/core/text/savings.ts';
import { useQuery } from '../../bridge/index.ts';
import { Checkbox } from '../../ui/index.ts';
import type { Choices } from './choices.ts';

interface SwitchesProps {
  choices: Choices;
  onChange: (choices: Choices) => void;
}

export function Switches({ choices, onChange }: SwitchesProps) {
  const { sessionId, changes, typed } = choices;
  const fixes = useQuery('whatif.fixes', { sessionId }).value ?? [];
  const models = useQuery('whatif.models', { sessionId }).value ?? [];
  const set = (change: Changes, text: Choices['typed'] = {}) =>
    onChange({ sessionId, changes: { ...changes, ...change }, typed: { ...typed, ...text } });
  const fixFor = (name: keyof Changes) => fixes.find((fix) => name in fix.changes);
  // A log or a trace may leave the schemas out, and then "saves nothing" would be a guess.
  const isSecondHand = useQuery('session.status', { sessionId }).value?.isSecondHand;
  const hidesSchemas = isSecondHand && !fixFor('dropUnusedTools')?.saving && !changes.dropUnusedTools;

  const plain = (label: string, name: keyof Changes, value: true | Changes['cache']) => (
    <Switch
      label={label}
      isOn={changes[name] === value}
      onToggle={(isOn) => set({ [name]: isOn ? value : undefined })}
      fix={fixFor(name)?.changes[name] === value ? fixFor(name) : undefined}
    />
  );

  const sized = (label: string, name: 'capResults' | 'compactAt') => {
    const suggested = fixFor(name);
    const text = typed[name] ?? suggested?.changes[name]?.toString() ?? '';
    const tokens = readTokens(text);
    return (
      <Switch
        label={label}
        isOn={changes[name] !== undefined}
        isDisabled={tokens === undefined}
        onToggle={(isOn) => set({ [name]: isOn ? tokens : undefined }, { [name]: text })}
        fix={tokens === suggested?.changes[name] ? suggested : undefined}
        problem={tokens === undefined && text !== '' ? 'Give a whole number, such as 2000.' : undefined}
      >
        <input
          class="field what-if-size number"
          inputMode="numeric"
          aria-label={`${label}, in tokens`}
          aria-invalid={tokens === undefined && text !== ''}
          value={text}
          onInput={({ currentTarget: { value } }) => set({ [name]: readTokens(value) }, { [name]: value })}
        />
        tokens
      </Switch>
    );
  };

  return (
    <fieldset class="what-if-switches">
      <legend class="caption">Changes</legend>
      {plain('Best cache marks and a stable prefix', 'cache', 'best')}
      {!hidesSchemas && plain('Drop the tools that were never called', 'dropUnusedTools', true)}
      {sized('Cap tool results at', 'capResults')}
      {sized('Compact at', 'compactAt')}
      {plain('Leave out repeats', 'dropRepeats', true)}
      <Switch
        label="Use another model"
        isOn={changes.model !== undefined}
        onToggle={(isOn) => set({ model: isOn ? (typed.model?.trim() ?? '') : undefined })}
      >
        <input
          class="field what-if-model"
          list="what-if-models"
          aria-label="Model"
          placeholder="Its name"
          spellcheck={false}
          maxLength={256}
          value={typed.model ?? ''}
          onInput={({ currentTarget: { value } }) => set({ model: value.trim() }, { model: value })}
        />
        <datalist id="what-if-models">
          {models.map((name) => (
            <option key={name} value={name} />
          ))}
        </datalist>
      </Switch>
      {plain('No cache at all', 'cache', 'none')}
    </fieldset>
  );
}

interface SwitchProps {
  label: string;
  isOn: boolean;
  isDisabled?: boolean;
  onToggle: (isOn: boolean) => void;
  fix?: Fix;
  problem?: string;
  children?: ComponentChildren;
}

function Switch({ label, isOn, isDisabled, onToggle, fix, problem, children }: SwitchProps) {
  const saving = fix?.saving ?? null;
  return (
    <div class="what-if-switch">
      <div>
        <Checkbox label={label} checked={isOn} disabled={isDisabled} onChange={onToggle} />
        {children && <span class="what-if-field">{children}</span>}
        {problem && (
          <span class="tone-text" data-tone="error" role="alert">
            {problem}
          </span>
        )}
      </div>
      {saving !== null && (
        <span class="number muted" title="What this change would do by itself">
          {describeSaving(saving)}
        </span>
      )}
    </div>
  );
}

function readTokens(text: string): number | undefined {
  const tokens = /^\s*\d[\d,]*\s*$/.test(text) ? Number(text.replaceAll(',', '')) : 0;
  return tokens > 0 && Number.isSafeInteger(tokens) ? tokens : undefined;
}
