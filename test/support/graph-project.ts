/** A LangGraph project for the real dev server: our agent, and small hand-built graphs. */
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Reply, RequestView } from '../../fixtures/scripted-model/script.ts';
import { installDir } from '../../src/runtime/paths.ts';

const HAND_BUILT = `
import { AIMessage } from '@langchain/core/messages';
import { Annotation, interrupt, MessagesAnnotation, StateGraph } from '@langchain/langgraph';
import { ChatOpenAI } from '@langchain/openai';
import { createDeepAgent, createSummarizationMiddleware, StateBackend } from 'deepagents';
import { z } from 'zod';

const model = new ChatOpenAI({ model: 'gpt-4o-mini', maxRetries: 0 });
const State = Annotation.Root({ ...MessagesAnnotation.spec, draft: Annotation(), verdict: Annotation() });

const writing = new StateGraph(State)
  .addNode('write', async ({ messages }) => {
    const answer = await model.invoke([{ role: 'system', content: 'You write mottoes. '.repeat(40) }, ...messages]);
    return { messages: [answer], draft: answer.text };
  })
  .addNode('trim', ({ draft }) => ({ draft: draft.trim() }))
  .addEdge('__start__', 'write')
  .addEdge('write', 'trim')
  .compile();

export const motto = new StateGraph(State)
  .addNode('writing', writing)
  .addNode('review', ({ draft }) => ({ verdict: interrupt({ question: 'Publish this?', draft }) }))
  .addNode('publish', ({ verdict }) => ({ messages: [new AIMessage('The verdict was ' + JSON.stringify(verdict))] }))
  .addEdge('__start__', 'writing')
  .addEdge('writing', 'review')
  .addEdge('review', 'publish')
  .compile();

export const counter = new StateGraph(Annotation.Root({ count: Annotation() }))
  .addNode('double', ({ count }) => {
    if (count < 0) throw new Error('The count is negative.');
    return { count: count * 2 };
  })
  .addNode('increase', ({ count }) => ({ count: count + 1 }))
  .addEdge('__start__', 'double')
  .addEdge('double', 'increase')
  .compile({ interruptBefore: ['increase'] });

const shouting = (fields) => new StateGraph(z.object(fields))
  .addNode('shout', ({ topic }) => ({ loud: topic.toUpperCase() }))
  .addEdge('__start__', 'shout')
  .compile();
export const shout = shouting({ topic: z.string(), loud: z.any() });
export const pair = shouting({ topic: z.string(), loud: z.string() });

const [trigger, keep] = [5, 1].map((value) => ({ type: 'messages', value }));
const summarization = createSummarizationMiddleware({ backend: new StateBackend(), trigger, keep });
export const stock = createDeepAgent({ model, middleware: [summarization] }).graph;
`;

/** The project's files. Its langgraph.json is the shipped one, with more graphs. */
export function graphProjectFiles(): Record<string, string> {
  const shipped = JSON.parse(readFileSync(join(installDir(), 'langgraph.json'), 'utf8'));
  const own = ['motto', 'counter', 'shout', 'pair', 'stock'].map((name) => [name, `./graphs.mjs:${name}`]);
  const graphs = { ...shipped.graphs, ...Object.fromEntries(own) };
  return {
    'langgraph.json': JSON.stringify({ ...shipped, graphs }),
    'package.json': '{ "type": "module" }',
    'graphs.mjs': HAND_BUILT,
  };
}

/** Gives a project its packages, our source, and a .env that points it at the scripted model. */
export function installGraphProject(folder: string, baseUrl: string): void {
  const env = {
    OPENAI_BASE_URL: baseUrl,
    OPENAI_API_KEY: 'scripted-key',
    OPENAI_MODEL: 'gpt-4o-mini',
    AGENT_XRAY_OPENAI_API: 'responses',
    AGENT_XRAY_ASK: 'edit_file,generate_image',
    // For a graph with no schema at run time, the server would compile TypeScript for seconds before it fails anyway.
    LANGGRAPH_SCHEMA_RESOLVE_TIMEOUT_MS: '1',
  };
  const dotEnv = Object.entries(env).map(([name, value]) => `${name}=${value}\n`);
  for (const [path, text] of Object.entries({ ...graphProjectFiles(), '.env': dotEnv.join('') })) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  for (const name of ['node_modules', 'src']) symlinkSync(join(installDir(), name), join(folder, name), 'junction');
}

const call = (name: string, args: object) => ({ name, args });
const write = (path: string, content: string) => call('write_file', { file_path: path, content });
const revise = (path: string) => call('edit_file', { file_path: path, old_string: 'first', new_string: 'second' });
const delegate = (description: string) => call('task', { subagent_type: 'general-purpose', description });

const STEPS: Record<string, (argument: string) => Reply['toolCalls'][]> = {
  Work: () => [
    [call('write_todos', { todos: [{ content: 'Take notes', status: 'in_progress' }] })],
    [write('/memories/taste.md', 'Likes short notes.'), delegate('Write /notes.md')],
  ],
  Write: (path) => [[write(path, 'A first draft.')]],
  Revise: (path) => [[write(path, 'A first draft.')], [revise(path)]],
  Delegate: () => [[delegate('Revise /left.md'), delegate('Revise /right.md')]],
  Read: (path) => [[call('read_file', { file_path: path })]],
  Paint: () => [[call('generate_image', { prompt: 'A lighthouse' })]],
};

/** A prompt's first word chooses the tool calls. Any other prompt is answered with all that the user has said. */
export function graphScript({ prompt, step, results, messages }: RequestView): Reply | string {
  if (/^\s*(You are a conversation summarizer|<role>)/.test(prompt)) return 'The gist';
  if (prompt === 'Overflow' && !messages[0].text.includes('<summary>'))
    return { status: 400, error: 'Your input exceeds the context window of this model.' };
  const [verb, argument] = prompt.split(' ');
  const toolCalls = STEPS[verb]?.(argument)[step];
  if (toolCalls) return { toolCalls };
  if (step > 0) return `Results: ${results.map(({ text }) => text).join(' | ')}`;
  return `You said: ${messages.flatMap(({ role, text }) => (role === 'user' ? text : [])).join(', ')}`;
}
