import { runCommand } from '../bridge/index.ts';
import { EditorButton } from './editor-button.tsx';

export function BookButton() {
  return <EditorButton label="Open the book" icon="book" iconOnly open={() => runCommand('agentXray.openBook')} />;
}
