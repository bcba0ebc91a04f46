import { setFocus, useFocus } from '../bridge/index.ts';
import { IconButton } from '../ui/index.ts';

export function ExplainToggle({ iconOnly = false }) {
  const { explaining = false } = useFocus();
  return (
    <IconButton
      icon="mortar-board"
      label={explaining ? 'Go back to the agent' : 'Ask the tutor about this session'}
      pressed={explaining}
      onClick={() => setFocus({ explaining: !explaining })}
    >
      {!iconOnly && 'Explain'}
    </IconButton>
  );
}
