import { encodeHar } from '../../src/export/har.ts';
import { asks, result, schema, Wire } from './conversations.ts';
import { assistant, system, user, words } from './wire-sessions.ts';

/** An invented agent with a clock in its prompt, a large result, an unused tool, a subagent and a summary. */
export function wastefulRun(): Uint8Array {
  const wire = new Wire();
  const tools = ['fetch_page', 'task', 'send_mail'].map((name) => schema(name, `Does ${name}.${words(300)}`));
  let messages = [user('Plan a trip. The door code is blue heron, so keep that.')];
  let minute = 10;
  function step(answer, ...next) {
    wire.chat([system(`It is 09:${minute++}. You plan trips.${words(900)}`), ...messages], answer, { tools });
    messages.push(typeof answer === 'string' ? assistant(answer) : answer, ...next);
  }
  step(asks(['a', 'fetch_page']), result('a', `Timetable <b>of trains</b>${words(6000, 'train')}`));
  const description = 'Find a hotel by the station';
  step(asks(['b', 'task', { description, subagent_type: 'scout' }]), result('b', 'The Station Inn'));
  wire.chat([user(description)], 'The Station Inn');
  step('Take the early train.', user('And back?'));
  step('The late one.', user('What does it cost?'));
  step('Forty in all.');
  messages = [
    user('Here is a summary of the conversation to date: a trip by train.'),
    assistant('Forty in all.'),
    user('What was the code?'),
  ];
  step('I do not know.');
  return encodeHar(wire.log);
}
