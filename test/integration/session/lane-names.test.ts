import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { laneLabels } from '../../../src/core/session/lanes.ts';
import { sideCallOf } from '../../../src/core/session/side-calls.ts';
import { turnOf } from '../../../src/core/session/wire-turns.ts';
import { firstWordsOf, nameIn } from '../../../src/core/session/wording.ts';
import { asks, schema, Wire } from '../../support/conversations.ts';
import { inEveryApi, said } from '../../support/dialects.ts';
import { assistant, system, user } from '../../support/wire-sessions.ts';

const AGENT = { system: 'You are the front desk of a marina.', tools: ['look'] };
const PLAIN = { system: AGENT.system };

/** Each lane as its id, its label and its calls, with a star on side calls. */
function check({ wire }: { wire: Wire }, ...expected: string[]) {
  const index = wire.index();
  const lanes = [...index.lanes.values()].map(
    ({ id, calls }) =>
      `${id} (${laneLabels(index).get(id)}) ${calls.map((call) => `${call.number}${sideCallOf(index, call) ? '*' : ''}`).join(' ')}`,
  );
  assert.deepEqual(lanes, expected);
}

function turnsOf({ wire }: { wire: Wire }) {
  const index = wire.index();
  return [...Map.groupBy(index.calls, (call) => turnOf(index, call)).values()].map((calls) =>
    calls.map(({ number }) => number).join(' '),
  );
}

describe('side calls on the wire', () => {
  for (const agent of [AGENT, PLAIN]) {
    const kind = `an agent with ${agent === AGENT ? '' : 'no '}tools`;
    inEveryApi(`knows a title that is asked for before ${kind} speaks`, (program) => {
      program.once({ system: 'Come up with a title.' }, 'Is there a berth?', 'Berths');
      program.talk(agent).ask('Is there a berth?');
      check(program, 'main (side call: title) 1*', 'call-2 (main) 2');
    });

    inEveryApi(`keeps a guard before each turn of ${kind} in one lane`, (program) => {
      const talk = program.talk(agent);
      for (const prompt of ['Is there a berth?', 'How much?', 'How much?']) {
        program.send(
          { system: 'Is this message safe?' },
          [...talk.history, said('user', prompt)],
          said('assistant', 'Yes'),
        );
        talk.ask(prompt);
      }
      check(program, 'main (side call: guard) 1* 3* 5*', 'call-2 (main) 2 4 6');
    });

    inEveryApi(`names a chore of ${kind} by its first words`, (program) => {
      const talk = program.talk(agent).ask('Is there a berth?');
      for (const prompt of ['How much?', 'And for a week?']) {
        talk.ask(prompt);
        program.once({ system: 'Rate the mood. Use one word.' }, prompt, 'Calm');
      }
      check(program, 'main (main) 1 2 4', 'call-3 (side call: Rate the mood) 3* 5*');
    });
  }

  for (const order of ['before', 'after']) {
    inEveryApi(
      `keeps a guard that is sent the history ${order} the agent out of a summary and a handoff`,
      (program) => {
        const talk = program.talk(AGENT);
        const turn = (prompt: string, act: () => void) => {
          const messages = [...talk.tell(prompt).history];
          const guard = () => program.send({ system: 'Spot any homework.' }, messages, said('assistant', 'None'));
          for (const step of order === 'before' ? [guard, act] : [act, guard]) step();
        };
        turn('Is there a berth?', () => talk.answer('There is one by the fuel dock.'));
        turn('How deep?', () => talk.use('look', 'Deep.'));
        talk.answer('It is deep enough for a keel.');
        program.once({ system: 'Boil it down.' }, talk.transcript, 'A sailor asked for a deep berth, and got one.');
        talk.history = [said('user', 'Earlier: A sailor asked for a deep berth, and got one.')];
        turn('How much?', () => talk.answer('It is twenty a night.'));
        turn('Let me pay.', () => talk.use('transfer_to_billing', 'Done.'));
        Object.assign(talk, {
          agent: { system: 'Handle money.', tools: ['pay'] },
          history: [said('user', 'Let me pay.')],
        });
        talk.answer('It is paid in full.');
        turn('Thanks.', () => talk.answer('Fair winds to you.'));

        const index = program.wire.index();
        const lanes = [...index.lanes.values()].map(({ name, calls }) => `${name} ${calls.length}`);
        assert.deepEqual(lanes.sort(), [
          'billing 2',
          'front desk 5',
          'side call: Spot any homework 5',
          'side call: summarizer 1',
        ]);
      },
    );
  }

  it('tells a summarizer whose transcript holds the latest argument from a tool that has that argument summarized', () => {
    const [prompt, text] = [
      'Write up the state of every berth.',
      'Berth nine has silted up, and needs dredging. '.repeat(3),
    ];
    const askedThen = (message) =>
      new Wire()
        .chat([user(prompt)], asks(['a', 'save', { text }]), { tools: [schema('save')] })
        .chat([user(message)], 'Berth nine is too shallow.');
    const transcript = `Summarize this conversation.\nUser: ${prompt}\nAgent: saves "${text}"`;
    check({ wire: askedThen(transcript) }, 'main (main) 1', 'call-2 (side call: summarizer) 2*');
    check({ wire: askedThen(`Summarize this text.\n${text}`) }, 'main (main) 1', 'call-2 (save) 2');
  });

  inEveryApi('knows a chore with no system prompt by the line that its messages open with', (program) => {
    const talk = program.talk({});
    for (const prompt of ['Is there a berth?', 'How much?', 'And for a week?']) {
      program.once({}, `Rude or not?\n\n${prompt}`, 'Not');
      talk.ask(prompt);
    }
    talk.history = [];
    talk.ask('Hello again.\nIs the tide high?');
    check(program, 'main (side call: Rude or not?) 1* 3* 5*', 'call-2 (main) 2 4 6', 'call-7 (Hello again) 7');
  });

  inEveryApi('follows a second agent with no tools whose answers come back reworded', (program) => {
    program.talk(AGENT).ask('Is there a berth?');
    program.talk({ system: 'You are the chandler.' }).ask('Rope?').rewrite(1, 'Thought: yes.').ask('How much?');
    check(program, 'main (front desk) 1', 'call-2 (chandler) 2 3');
  });

  it('knows a chore that is made to answer through a tool', () => {
    const wire = new Wire().chat([user('Is there a berth?')], 'Yes', { tools: [schema('look')] });
    wire.chat([system('Rate it.'), user('Yes')], 'Good', {
      tools: [schema('rate')],
      tool_choice: { type: 'function', function: { name: 'rate' } },
    });
    check({ wire }, 'main (main) 1', 'call-2 (side call: Rate it) 2*');
  });

  it('knows one in unknown words, once the conversation has gone on without it', () => {
    const history = [user('Is there a berth?'), assistant('Yes')];
    const wire = new Wire()
      .chat([system('Be brief.'), history[0]], 'Yes')
      .chat([system('Wie heißt das?'), ...history, user('Nun?')], 'Boote');
    check({ wire: wire.chat([system('Be brief.'), ...history, user('How much?')]) }, 'main (main) 1 2* 3');
    assert.equal(wire.index().calls[2].previous.number, 1);
  });

  inEveryApi('takes its word back for a second agent, whose first calls looked like chores', (program) => {
    program.talk(AGENT).ask('Is there a berth?');
    const talks = ['Rope?', 'Paint?'].map((prompt) => program.talk({ system: 'You are the chandler.' }).ask(prompt));
    for (const talk of talks.reverse()) talk.ask('How much?');
    check(program, 'main (front desk) 1', 'call-2 (chandler 1) 2 5', 'call-3 (chandler 2) 3 4');
  });

  inEveryApi('knows a chore beside an agent that makes one call', (program) => {
    program.talk(PLAIN).ask('Is there a berth?');
    program.once({ system: 'Classify the mood.' }, 'Is there a berth?', 'Calm');
    check(program, 'main (main) 1', 'call-2 (side call: Classify the mood) 2*');
  });

  inEveryApi('finds none in a batch of summaries', (program) => {
    for (const text of ['The tide is high.', 'The wind is low.'])
      program.once({ system: 'Summarize this.' }, text, 'Fine');
    check(program, 'main (main) 1', 'call-2 (The wind is low) 2');
  });

  inEveryApi('opens no turn for a summary', (program) => {
    const summary = 'A sailor wants a berth, and one is being looked for.';
    const talk = program
      .talk(AGENT)
      .tell('Is there a berth?')
      .use('look', 'Wait.')
      .use('look', 'One.', { again: true });
    program.once({}, `Condense: ${talk.transcript}`, summary);
    talk.history = [said('assistant', summary)];
    talk.ask('Go on.').ask('How much?');
    assert.deepEqual(turnsOf(program), ['1 2 4', '3', '5']);
  });
});

describe('the names of lanes', () => {
  inEveryApi('names each side of a handoff, which stays in its turn', (program) => {
    const talk = program.talk(AGENT).tell('A refund, please.').use('transfer_to_billing', 'Done.');
    talk.agent = { system: 'Handle money.', tools: ['transfer_back_to_desk'] };
    talk.answer('It is paid.').tell('Is there a berth?').use('transfer_back_to_desk', 'Done.').agent = AGENT;
    talk.answer('There is.');
    check(program, 'main (front desk) 1 4', 'call-2 (billing) 2 3');
    assert.deepEqual(turnsOf(program), ['1 2', '3 4']);
  });

  inEveryApi('sees a handoff that the program makes itself', (program) => {
    const talk = program.talk(AGENT).ask('A refund, please.');
    talk.agent = { system: 'You are the cashier.' };
    talk.ask('Now?').ask('Thanks.');
    check(program, 'main (front desk) 1', 'call-2 (cashier) 2 3');
  });

  inEveryApi('skips the lines that a framework puts before the prompt of every agent', (program) => {
    const preamble = '# Setting\nSeveral agents share this chat.\n\n';
    const talk = program.talk({ system: `${preamble}Greet sailors.`, tools: ['transfer_to_billing'] });
    talk.tell('A refund, please.').use('transfer_to_billing', 'Done.');
    talk.agent = { system: `${preamble}Handle money.`, tools: ['pay'] };
    talk.answer('It is paid.');
    check(program, 'main (Greet sailors) 1', 'call-2 (billing) 2');
  });

  it('takes no name from an answer that is signed "model"', () => {
    const wire = new Wire().chat([user('Hello')]).chat([user('Paint?')], 'No');
    wire.chat([user('Paint?'), { ...assistant('No'), name: 'model' }, user('Why?')]);
    check({ wire }, 'main (main) 1', 'call-2 (Paint?) 2 3');
  });

  it('takes a name from a header, or from the name on an answer', () => {
    const wire = new Wire()
      .chat([user('Hello')])
      .chat([user('Rope?')], 'Yes', { headers: { 'x-agent-name': 'chandler' } });
    wire.chat([user('Paint?')], 'No').chat([user('Paint?'), { ...assistant('No'), name: 'painter' }, user('Why?')]);
    check({ wire }, 'main (main) 1', 'call-2 (chandler) 2', 'call-3 (painter) 3 4');
  });

  it('reads an agent’s name in its system prompt', () => {
    const names = {
      'You are the billing agent for Acme.': 'billing agent',
      "Today is Monday. You're Ada Byron, who counts.": 'Ada Byron',
      'You are a helpful travel assistant that books trips.': 'travel assistant',
      'You are an agent. Your internal name is "dice_roller".': 'dice_roller',
      'You are part of a team.\nYou are a triage agent.': 'triage agent',
      'You are a helpful AI assistant.': undefined,
      'You are given a paper.': undefined,
    };
    assert.deepEqual(Object.keys(names).map(nameIn), Object.values(names));
  });

  it('makes a short, printable label of any text', async () => {
    const isLabel = (label: string) => label.length <= 33 && label.isWellFormed() && !/\p{Cc}/u.test(label);
    await fc.assert(
      fc.property(fc.string({ unit: 'binary', maxLength: 200 }), (text) => isLabel(firstWordsOf(text))),
      { seed: 5, numRuns: 300 },
    );
  });
});
