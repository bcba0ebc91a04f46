/** Writes logs as the debugger does, with a clock of its own. All content is invented. */
import { writeAnswer } from '../../src/core/calls/writers/write-answer.ts';
import { type ExchangeLabels, ExchangeRecorder } from '../../src/sources/http/exchange-recorder.ts';
import { bytesOf, URLS } from './bodies.ts';
import { asks, chatAnswer, user, WireLog } from './wire-log.ts';
import { answered } from './written-answers.ts';

export const CALL_MS = 1000;
export const MINUTE_MS = 60_000;
export const FACT = 'My flight leaves from gate 47B.';
export const RULES = `You are an airport's help desk.\n${'Be brief, kind and exact about each departure. '.repeat(300)}`;

export const say = (content: string) => ({ role: 'assistant', content });
export const bodyOf = (messages: object[], system = RULES) => ({
  model: 'gpt-4o',
  messages: [{ role: 'system', content: system }, ...messages],
});

export class DebuggedRun extends WireLog {
  /** Each step of the call gives the call again. */
  call(body: object, labels: ExchangeLabels = {}) {
    const request = { method: 'POST', url: URLS.chat, headers: [], body: bytesOf(body) };
    const recorder = new ExchangeRecorder(this, labels, () => this.at, request);
    const steps = {
      pause: (side, ms = MINUTE_MS) => {
        recorder.pause(side, 'a step');
        this.at += ms;
        return steps;
      },
      resume: () => (recorder.resume(), steps),
      edit: (edited: object, kept?: boolean) => (recorder.edit('request', bytesOf(edited), { kept }), steps),
      end: (outcome) => (recorder.end(outcome), steps),
      respond: (status: number, answer: object) => {
        this.at += CALL_MS;
        recorder.response(status, []);
        recorder.chunk(bytesOf(answer));
        return steps.end('complete');
      },
      answer: (message: object, cached = 2944) =>
        steps.respond(200, chatAnswer({ model: 'gpt-4o', input: 3100, cached, output: 20, message })),
      write: (answer: object) => {
        const written = writeAnswer({ text: '', toolCalls: [], ...answer }, answered(URLS.chat, body));
        recorder.edit('answer', written.body, { headers: written.headers });
        return steps;
      },
    };
    return steps;
  }
}

/** One call of each kind, in one conversation. The agent drops the fact at call 3, where a person puts it back. */
export function everyKindOfCall(): DebuggedRun {
  const run = new DebuggedRun();
  const talk = [user(`Hello. ${FACT}`)];
  const next = (...messages: object[]) => (talk.push(...messages), bodyOf(talk));
  const booking = { id: 'call_booking_0001', name: 'book', arguments: { seat: '12A' } };

  run.call(next(), { replayed: true }).answer(say('Noted, I will remember where your flight leaves from.'), 0);
  run
    .call(next(say('Noted, I will remember where your flight leaves from.'), user('Is there a café?')), {
      replayed: true,
    })
    .answer(say('There is one beside the long escalator in the main hall.'));
  talk[0] = user('Hello.');
  const third = next(say('There is one beside the long escalator in the main hall.'), user('Where do I go?'));
  const edited = bodyOf(third.messages.slice(1), `${FACT}\n${RULES}`);
  run
    .call(third)
    .pause('request')
    .edit(edited)
    .resume()
    .answer(say('Follow the signs, it is at the end of the pier.'), 0);
  run
    .call(next(say('Follow the signs, it is at the end of the pier.'), user('Find me a seat.')))
    .answer(asks(['call_cancel_00001', 'cancel', { all: true }], ['call_refund_00001', 'refund', {}]), 0)
    .pause('answer')
    .write({ toolCalls: [booking] })
    .resume();
  const result = { role: 'tool', tool_call_id: booking.id, content: 'Booked.' };
  run
    .call(next(asks([booking.id, booking.name, booking.arguments]), result))
    .pause('request')
    .end('complete')
    .write({ text: 'Your seat by the window is booked and paid for.' })
    .resume();
  run
    .call(next(say('Your seat by the window is booked and paid for.'), user('Thanks.')))
    .respond(500, { error: { message: 'The server is overloaded.' } })
    .pause('answer')
    .write({ text: 'You are welcome, and have a very pleasant flight.' })
    .resume();
  const last = next(say('You are welcome, and have a very pleasant flight.'), user('Goodbye.'));
  run.call(last).pause('request').end('aborted');
  return run;
}
