import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { findingsOf } from '../../../src/core/answers/findings/findings.ts';
import { findForgetting } from '../../../src/core/answers/findings/forgetting.ts';
import { findSpecific, sentencesOf } from '../../../src/core/answers/findings/specifics.ts';
import { whyOf } from '../../../src/core/answers/why/why.ts';
import { inEveryApi, Program, said } from '../../support/dialects.ts';
import { words } from '../../support/wire-sessions.ts';

const AGENT = { system: 'You look after a marina.', tools: ['look'] };
const FIRST = 'My boat is at berth 19C. Never phone me before noon. It is a nice day.';
const BERTH = '19C, from “My boat is at berth 19C.”: said in call 1';
const PHONE = '“Never phone me before noon.”: said in call 1';

/** Also holds `why` to each piece of evidence. */
function check({ wire }: Program, ...labels: string[]) {
  const index = wire.index();
  const evidence = findForgetting(index).flatMap((finding) => finding.evidence);
  assert.deepEqual(
    evidence.map(({ label }) => label),
    labels,
  );
  for (const { phrase, call } of evidence) assert.equal(whyOf(index, phrase).lostAt, call, phrase);
}

function summarized(program: Program, summary: string, first = FIRST) {
  const talk = program.talk(AGENT).ask(first).ask('Is the tide high?');
  program.once({ system: 'Boil it down.' }, talk.transcript, summary);
  talk.history = [said('user', `Earlier: ${summary}`)];
  return talk;
}

function windowed(program: Program, first = FIRST, answer = 'Noted.') {
  const talk = program.talk(AGENT).ask(first, answer).ask('Is the tide high?');
  talk.history.splice(0, 2);
  return talk;
}

describe('forgetting, found unasked', () => {
  inEveryApi('lists what a summary left out, instructions first', (program) => {
    summarized(program, 'A sailor asked about the tide.').ask('Any fog?');
    check(program, `${PHONE}, left out of a summary in call 4`, `${BERTH}, left out of a summary in call 4`);
  });

  inEveryApi('sees a loss behind a side call that was sent the same messages', (program) => {
    const talk = program.talk(AGENT).ask('My boat is at berth 19C.').ask('Is the tide high?');
    program.send({ system: 'Is this safe?' }, [...talk.history, said('user', 'Well?')], said('assistant', 'Yes'));
    const all = [...talk.history];
    talk.history.splice(0, 2);
    talk.ask('Any fog?');
    check(program, `${BERTH}, dropped from the history in call 4`);
    program.send({ system: 'Write a title.' }, [...all, said('user', 'Go.')], said('assistant', 'Tides'));
    check(program, `${BERTH}, dropped from the history in call 4`);
  });

  inEveryApi('says where the agent was told, though a side call was told first', (program) => {
    program.once({ system: 'Write a title.' }, FIRST, 'Boats');
    windowed(program).ask('Any fog?');
    check(program, ...[PHONE, BERTH].map((label) => `${label.replace(/1$/, '2')}, dropped from the history in call 4`));
  });

  const changes = { 'other tools': { ...AGENT, tools: ['look', 'pay'] }, 'no system prompt': { tools: AGENT.tools } };
  for (const [name, agent] of Object.entries(changes)) {
    inEveryApi(`follows an agent that has ${name} after its summary`, (program) => {
      Object.assign(summarized(program, 'A sailor asked about the tide.'), { agent }).ask('Any fog?');
      check(program, `${PHONE}, left out of a summary in call 4`, `${BERTH}, left out of a summary in call 4`);
    });
  }

  inEveryApi('lists what a handoff did not pass on', (program) => {
    const talk = program.talk(AGENT).ask(FIRST).tell('Let me pay.').use('transfer_to_billing', 'Done.');
    Object.assign(talk, { agent: { system: 'Handle billing.', tools: ['pay'] }, history: [] }).ask('Let me pay.');
    check(program, `${PHONE}, left out of a handoff in call 3`, `${BERTH}, left out of a handoff in call 3`);
  });

  inEveryApi('follows a window over a history that is sent as one text', (program) => {
    const lines: string[] = [];
    for (const [at, prompt] of [FIRST, 'Is the tide high?', 'Any fog?', 'And wind?'].entries()) {
      const answer = `The keeper in Dover has looked at chart ${at + 40}.`;
      program.once(
        {},
        ['This is a chat between a sailor and a marina.', ...lines.slice(-2), prompt].join('\n'),
        answer,
      );
      lines.push(prompt, answer);
    }
    check(program, `${PHONE}, dropped from the history in call 3`, `${BERTH}, dropped from the history in call 3`);
  });

  inEveryApi('follows a window over turns that are all alike', (program) => {
    const talk = program.talk(AGENT).ask(FIRST, 'ok').ask('go on', 'ok').ask('go on', 'ok');
    talk.history.splice(0, 2);
    talk.ask('go on', 'ok');
    check(program, `${PHONE}, dropped from the history in call 4`, `${BERTH}, dropped from the history in call 4`);
  });

  it('follows a window that is too small for a whole turn', () => {
    const program = new Program('Chat Completions');
    const talk = program.talk(AGENT).ask('Hello.').tell('My boat is at berth 19C.').use('look', 'Found.');
    talk.history.splice(0, 2);
    talk.answer('I see it.').history = [];
    talk.ask('Any fog?');
    check(program, `${BERTH.replace(/1$/, '2')}, dropped from the history in call 4`);
  });

  inEveryApi('lists a plain fact that the user asked it to keep', (program) => {
    windowed(program, 'My skipper is deaf, so remember that.').ask('Any fog?');
    check(program, '“My skipper is deaf, so remember that.”: said in call 1, dropped from the history in call 3');
  });

  inEveryApi('is quiet about what a summary keeps in other words', (program) => {
    summarized(program, 'Moored in 19-c; wants no phoning in the morning.').ask('Any fog?');
    check(program);
  });

  inEveryApi('does not take a summary for the user’s words when the next one replaces it', (program) => {
    const talk = summarized(program, 'The keeper found 48 boats near Dover.', 'Hello.')
      .ask('Any fog?')
      .ask('And wind?');
    talk.history.splice(0, 3);
    talk.ask('Thanks.');
    check(program);
  });

  inEveryApi('raises what was fetched again, above findings that cost money', (program) => {
    const talk = windowed(program)
      .tell('Where am I?')
      .use('look', `In 19C. ${words(3000)}`);
    talk.answer('Found you.').ask('Good.').ask('Thanks.');
    check(
      program,
      `${BERTH}, dropped from the history in call 3, fetched again with look in call 4`,
      `${PHONE}, dropped from the history in call 3`,
    );
    assert.equal(
      findingsOf(program.wire.index()).findings[0].title,
      'The agent lost 2 things that the user said, and needed 1 of them again',
    );
  });

  inEveryApi('raises what the agent asked for again', (program) => {
    windowed(program).ask('Bring me fuel.', 'Gladly. Which berth are you at?');
    check(
      program,
      `${BERTH}, dropped from the history in call 3, asked for again in call 3`,
      `${PHONE}, dropped from the history in call 3`,
    );
  });

  inEveryApi('raises what the user had to say again', (program) => {
    windowed(program, 'Never phone me before noon.')
      .ask('Any news?', 'I will ring at dawn.')
      .ask('No phoning before noon!');
    check(program, `${PHONE}, dropped from the history in call 3, said again in call 4`);
  });

  inEveryApi('waits until the last row that repeats it has gone', (program) => {
    const talk = program.talk(AGENT).ask('My boat is at berth 19C.').ask('Is the tide high?', 'At 19C it is.');
    talk.history.splice(0, 2);
    talk.ask('Any fog?');
    check(program);
    talk.history.splice(0, 2);
    talk.ask('And wind?');
    check(program, `${BERTH}, dropped from the history in call 4`);
  });

  inEveryApi('lists what was cut from a message', (program) => {
    const talk = program.talk(AGENT).ask('It is a nice day for a sail. My boat is at berth 19C.');
    talk.rewrite(0, 'It is a nice day for a sail. My…').ask('Any fog?');
    check(program, `${BERTH}, cut off in call 2`);
  });

  const quiet = {
    'a conversation that only grows': (program) => program.talk(AGENT).ask(FIRST).ask('Any fog?'),
    'a window over small talk': (program) => windowed(program, 'Hello, I don’t know what to ask.').ask('Any fog?'),
    'a history that was cleared': (program) =>
      [FIRST, 'Hello.'].map((first) => program.talk(AGENT).ask(first).ask('Any fog?')),
    'a reminder that the program added': (program) =>
      windowed(program, `Hello.\n<system-reminder>\n\n${FIRST}</system-reminder>`).ask('Any fog?'),
    'pasted output': (program) =>
      windowed(program, `Look:\nTypeError: no berth 19C\nNever again in 4471 tries\n\n\`\`\`\n${FIRST}\n\`\`\``).ask(
        'Any fog?',
      ),
    'a prompt that the user took back': (program) => {
      const talk = program.talk(AGENT).ask('Hello.').ask(FIRST).ask('Is the tide high?');
      talk.history.length = 2;
      talk.ask('Any fog?');
    },
    'passages that went with one prompt only': (program) =>
      program
        .talk(AGENT)
        .ask(`Where is my boat, please?\n\n${FIRST}`)
        .rewrite(0, 'Where is my boat, please?')
        .ask('Any fog?'),
    'results that came as user messages': (program) => {
      const talk = program
        .talk({})
        .ask('Find my boat.', 'Action: look')
        .ask(FIRST, 'Action: wait')
        .ask('Observation: none', 'Action: look on');
      talk.history.splice(1, 2);
      talk.ask('Observation: fog');
    },
  };
  for (const [name, run] of Object.entries(quiet)) {
    inEveryApi(`is quiet about ${name}`, (program) => {
      run(program);
      check(program);
    });
  }
});

describe('the specifics of a message', () => {
  const specificsOf = (text: string) => sentencesOf(text).flatMap(({ specifics }) => specifics);

  it('are its names, numbers, paths, addresses, quotations and commands', () => {
    const examples = {
      'Ask Dr. Okafor about order #4471, at most $1,200.': ['Okafor', '#4471', '$1,200'],
      'Edit src/app/main.ts and /etc/hosts, see https://example.com/a.': [
        'src/app/main.ts',
        '/etc/hosts',
        'https://example.com/a',
      ],
      'Call it "slow tide" and write to ada@example.com': ['slow tide', 'ada@example.com'],
      'Thanks, but do not touch the tests. The report must be in French.': ['do not touch the tests', 'French'],
      'It always fails, and I never know why. Never mind. Give me 3 ideas.': [],
      'What is the weather in Paris?': [],
      'Happy Friday! That must be tough. The hull must be blue.': ['must be blue'],
      'Ich habe eine Frage zu Liegeplatz 19C.': ['19C'],
      '<task>\nGo to 19C.\n</task>': ['19C'],
      '<user_message>Go to 19C.</user_message><tide_table>See 44A.</tide_table>': ['19C'],
      'Context: our boat is at 19C.': ['19C'],
      'Context: Berth 44A is free.': [],
      'Context: Berth 44A is free.\n\nQuestion: Can I have 19C?': ['19C'],
      [`${'We sailed past Dover. '.repeat(90)}Never phone me. Please use 19C.`]: ['Never phone me', '19C'],
    };
    assert.deepEqual(
      Object.keys(examples).map((text) => specificsOf(text).map((each) => each.text)),
      Object.values(examples),
    );
  });

  it('are found in other spellings, but not inside other numbers', () => {
    const isIn = (message: string, text: string) => findSpecific(specificsOf(message)[0], text) >= 0;
    assert.ok(
      isIn('Pay $1,200.00', 'about 1200 dollars') &&
        isIn('Edit src/main.ts', 'in main.ts') &&
        isIn('Add 40kg', '40 kilos'),
    );
    assert.ok(!isIn('Pay 250', 'pay 12500'));
  });

  it('are each found in the message itself', async () => {
    const word = fc.oneof(
      fc.string({ unit: 'grapheme' }),
      fc.string(),
      fc.constantFrom('Never', 'to Ada', '"a b c d"', '1,200', 'x/y.ts', '.'),
    );
    const property = fc.property(fc.array(word), (parts) => {
      const message = parts.join(' ');
      return specificsOf(message).every((each) => findSpecific(each, message.toLowerCase()) >= 0);
    });
    await fc.assert(property, { seed: 5, numRuns: 500 });
  });
});
