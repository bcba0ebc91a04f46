/** An agent of four calls in one conversation: OpenAI's client and then Anthropic's, each plain and then streamed. */
import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';

const { ENDPOINT, RUN = 'run-1', SYSTEM = 'Be brief.', QUESTIONS = 'one,two,three,four', SWALLOWS } = process.env;
const openai = new OpenAI(ENDPOINT ? { baseURL: `${ENDPOINT}/v1` } : {});
const anthropic = new Anthropic(ENDPOINT ? { baseURL: ENDPOINT } : {});
// Anywhere else, the SDKs would call their real hosts.
for (const { baseURL } of [openai, anthropic]) {
  if (!/^https?:\/\/127\.0\.0\.1:/.test(baseURL)) throw new Error('The clients must be on loopback.');
}

const messages = [];
const metadata = { user_id: RUN };
const chat = () => ({ model: 'gpt-4o', metadata, messages: [{ role: 'system', content: SYSTEM }, ...messages] });
const claude = () => ({ model: 'claude-haiku-4-5', max_tokens: 99, metadata, system: SYSTEM, messages });
const calls = [
  async () => (await openai.chat.completions.create(chat())).choices[0].message.content,
  () => openai.chat.completions.stream({ ...chat(), stream_options: { include_usage: true } }).finalContent(),
  async () => (await anthropic.messages.create(claude())).content[0].text,
  () => anthropic.messages.stream(claude()).finalText(),
];
for (const [index, question] of QUESTIONS.split(',').entries()) {
  messages.push({ role: 'user', content: question });
  const answer = await calls[index]().catch((error) => {
    if (!SWALLOWS) throw error;
    return 'failed';
  });
  messages.push({ role: 'assistant', content: answer });
  console.log(answer);
}
