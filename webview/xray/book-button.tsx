import { runCommand } from '../bridge/index.ts';
import { EditorButton } from '../panels/editor-button.tsx';

export function BookButton() {
  return <EditorButton label="Open the book" icon="book" iconOnly open={() => runCommand('agentXray.openBook')} />;
}
