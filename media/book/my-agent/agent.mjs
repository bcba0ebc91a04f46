// A whole agent. It knows nothing of the X-ray: it only takes its base URL from OPENAI_BASE_URL, as most programs do.
import { appendFile } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { parseArgs } from 'node:util';
import { Command, MemorySaver } from '@langchain/langgraph';
import { ChatOpenAICompletions, ChatOpenAIResponses } from '@langchain/openai';
import { createDeepAgent } from 'deepagents';
import { todoListMiddleware, tool } from 'langchain';
import { z } from 'zod';

const { values, positionals } = parseArgs({ options: { chat: { type: 'boolean' } }, allowPositionals: true });
const [modelId, prompt = 'Write exactly 40 words on why agents forget. Count them, then add them to my journal.'] =
  positionals;
if (!modelId || !process.env.OPENAI_API_KEY) {
  console.error(
    'Set OPENAI_API_KEY (to anything, for a local server), then run: node agent.mjs MODEL [PROMPT] [--chat]',
  );
  process.exit(2);
}

// Chapter 3. The model sees only a tool's name, description and schema. The function runs here.
const countWords = tool(({ text }) => `${text.match(/\S+/g)?.length ?? 0} words`, {
  name: 'count_words',
  description: 'Counts the words of a text exactly.',
  schema: z.object({ text: z.string() }),
});

const addToJournal = tool(
  async ({ text }) => {
    await appendFile(new URL('journal.md', import.meta.url), `${text}\n\n`);
    return 'Added to journal.md.';
  },
  {
    name: 'add_to_journal',
    description: "Adds a text to the journal on the user's real disk.",
    schema: z.object({ text: z.string() }),
  },
);

// Chapters 2 and 5. The file tools and a subagent come with createDeepAgent.
const Model = values.chat ? ChatOpenAICompletions : ChatOpenAIResponses;
const agent = createDeepAgent({
  model: new Model({ model: modelId }),
  systemPrompt: 'You are a careful writer. Check your work with your tools before you call it done.',
  tools: [countWords, addToJournal],
  // Chapters 4 and 8. The plan is one piece of middleware.
  middleware: [todoListMiddleware()],
  // Chapter 9. Only the tool that reaches outside the agent's state waits for you.
  interruptOn: { add_to_journal: true },
  // Chapter 7. A pause needs saved state to resume from. This checkpointer ends with the process.
  checkpointer: new MemorySaver(),
});

const terminal = createInterface({ input: process.stdin });
const answers = terminal[Symbol.asyncIterator]();

async function decide({ name, args }) {
  process.stdout.write(`Run ${name} with ${JSON.stringify(args)}? [y/N] `);
  const { value = '' } = await answers.next();
  return /^y/i.test(value) ? { type: 'approve' } : { type: 'reject', message: 'The user said no.' };
}

// Chapter 1. invoke() is the loop. The limit on its graph steps stops a model that goes round in circles.
const config = { configurable: { thread_id: 'first' }, recursionLimit: 100 };
let state = await agent.invoke({ messages: [{ role: 'user', content: prompt }] }, config);
while (state.__interrupt__?.length) {
  const [{ id, value }] = state.__interrupt__;
  const decisions = [];
  for (const request of value.actionRequests) decisions.push(await decide(request));
  state = await agent.invoke(new Command({ resume: { [id]: { decisions } } }), config);
}
terminal.close();
console.log(`\n${state.messages.at(-1).text}`);
