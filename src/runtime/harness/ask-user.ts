import { type ToolRunnableConfig, tool } from '@langchain/core/tools';
import { z } from 'zod';
import type { Decision, Gate } from '../../core/log/events.ts';

export const ASK_USER = 'ask_user';

const schema = z.object({
  question: z.string().min(1),
  choices: z.array(z.string().min(1)).max(8).optional().describe('Likely answers. The user may still write another.'),
});

export function askUserTool(ask: (gate: Gate) => Decision) {
  return tool(
    ({ question, choices = [] }, config: ToolRunnableConfig) => {
      const decision = ask({ type: 'question', toolCallId: config.toolCall?.id ?? '', question, choices });
      if (decision.type === 'answer') return `The user answered: ${decision.text}`;
      const reason = decision.type === 'reject' && decision.reason ? ` Their reason: ${decision.reason}` : '';
      return `The user declined to answer.${reason}`;
    },
    {
      name: ASK_USER,
      description: 'Asks the user one question and waits for the answer. Use it only when you cannot sensibly go on.',
      schema,
    },
  );
}
