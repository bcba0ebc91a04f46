import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { whyOf } from '../../../src/core/answers/why/why.ts';
import { writeCall } from '../../../src/core/calls/neutral.ts';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { importFile } from '../../../src/sources/files/read-file.ts';
import { Wire } from '../../support/conversations.ts';
import { describeCorpus } from '../../support/corpus.ts';
import { inEveryApi, type Program, said } from '../../support/dialects.ts';
import { WireLog } from '../../support/wire-log.ts';
import { user } from '../../support/wire-sessions.ts';

const PHRASE = 'berth 19C';
const AGENT = { system: 'You look after a marina.', tools: ['look'] };
const PLAIN = { system: AGENT.system };
const FIRST = `My boat is at ${PHRASE} this week.`;

/** `expected` is the verdict, then the call and the cause where there are any. */
function check(source: { wire: { index(): SessionIndex } }, expected: string, text?: RegExp) {
  const view = whyOf(source.wire.index(), PHRASE);
  assert.equal(
    [view.verdict, view.lostAt, view.cause].filter(Boolean).join(' '),
    expected,
    `${view.text} Expected: ${expected}`,
  );
  if (text) assert.match(view.text, text);
  if (view.lostAt)
    assert.ok(
      view.steps.some(({ call, type }) => call === view.lostAt && type === view.cause),
      'No step says so.',
    );
}

const threeTurns = (program: Program, agent: object = AGENT) =>
  program.talk(agent).ask(FIRST).ask('Is the tide high?').ask('And the wind?');

describe('why, after the agent’s own summary', () => {
  const summaries = {
    long: 'A sailor has a boat here, and asked about the tide and the wind.',
    short: 'Boat, weather.',
    faithful: `A sailor at ${PHRASE} asked about the weather.`,
  };
  const summarizers = {
    'a transcript': (program, talk, summary) => program.once({ system: 'Boil it down.' }, talk.transcript, summary),
    'JSON and no system prompt': (program, talk, summary) =>
      program.once({}, `Notes, please: ${JSON.stringify(talk.history)}`, summary),
    'the messages': (program, talk, summary) =>
      program.send({ system: 'Boil it down.' }, [...talk.history, said('user', 'Go.')], said('assistant', summary)),
    'the agent’s own prompt': (program, talk, summary) =>
      program.send(talk.agent, [...talk.history, said('user', 'Sum up our chat.')], said('assistant', summary)),
  };
  for (const [given, summarize] of Object.entries(summarizers)) {
    for (const role of ['user', 'system', 'assistant'] as const) {
      for (const [agent, kept, label] of [
        [AGENT, 0, 'Before this: '],
        [PLAIN, 2, ''],
        [AGENT, 2, 'Notes\n'],
        [PLAIN, 0, ''],
      ] as const) {
        for (const [kind, summary] of Object.entries(summaries)) {
          const shape = `${label ? 'labelled ' : ''}${role} message, with ${kept} kept and ${agent === AGENT ? '' : 'no '}tools`;
          inEveryApi(`follows a ${kind} one, made from ${given}, as a ${shape}`, (program) => {
            const talk = threeTurns(program, agent);
            summarize(program, talk, summary);
            talk.history = [said(role, label + summary), ...talk.history.slice(6 - kept)];
            talk.ask('Any fog?').ask('Thanks.');
            check(program, kind === 'faithful' ? 'present' : 'lost 5 summary');
            assert.deepEqual(
              program.wire
                .index()
                .calls.slice(4)
                .map(({ lane }) => lane),
              ['main', 'main'],
            );
          });
        }
      }
    }
  }

  inEveryApi('follows one that was taken out of its tags in the middle of a tool loop', (program) => {
    const talk = program.talk(AGENT).tell(FIRST).use('look', 'High tide.').use('look', 'A calm sea.', { at: 'sea' });
    program.once(
      {},
      talk.transcript,
      `<thinking>Let me see what matters in all this.</thinking><notes>${summaries.long}</notes>`,
    );
    talk.history = [said('user', `Notes: ${summaries.long} Go on.`)];
    talk.answer('All is well.');
    check(program, 'lost 4 summary');
  });

  inEveryApi('follows one that was asked for at the end of a tool loop', (program) => {
    const talk = program.talk(AGENT).tell(FIRST).use('look', 'High tide.').use('look', 'A calm sea.', { at: 'sea' });
    program.send(AGENT, [...talk.history, said('user', 'Boil all this down.')], said('assistant', summaries.long));
    program.talk(AGENT).tell(`Notes: ${summaries.long}`).answer('All is well.');
    check(program, 'lost 4 summary');
  });

  inEveryApi('follows one that is rewritten in the system prompt after every turn', (program) => {
    let notes = '';
    for (const [prompt, summary] of [
      [FIRST, summaries.faithful],
      ['Is the tide high?', summaries.long],
      ['And the wind?', 'The sailor keeps asking about the weather.'],
    ]) {
      const talk = program.talk({ system: `${notes} Be brief.` }).ask(prompt);
      program.once({ system: 'Update the summary.' }, `${notes}\n${talk.transcript}`, summary);
      notes = summary;
    }
    check(program, 'lost 5 summary');
  });

  inEveryApi('follows one of a single word, where a summary was asked for', (program) => {
    program.once({ system: 'Summarize.' }, threeTurns(program).transcript, 'Boats.');
    program.talk(AGENT).tell('Notes: Boats.').ask('Any fog?');
    check(program, 'lost 5 summary');
  });

  inEveryApi('follows one that was asked of the agent itself, tools and all', (program) => {
    const talk = threeTurns(program);
    program.once(AGENT, `Notes on this:\n${talk.transcript}`, summaries.long);
    talk.history.splice(0, 4, said('user', summaries.long));
    talk.ask('Any fog?');
    check(program, 'lost 5 summary');
  });

  inEveryApi('knows one by its label where the summarizer was not seen', (program) => {
    threeTurns(program);
    program.talk(AGENT).tell(`Summary of the conversation so far: ${summaries.long}`).ask('Any fog?');
    check(program, 'lost 4 summary');
  });
});

describe('why, when the history is dropped', () => {
  inEveryApi('finds it in a conversation that only grows', (program) => {
    threeTurns(program);
    check(program, 'present', /^Call 3, the agent’s latest, carries it in a user message\.$/);
  });

  inEveryApi('names a sliding window, over messages that look alike', (program) => {
    const talk = program.talk(AGENT).ask(FIRST, 'Noted.');
    for (const berth of [20, 21, 22])
      talk.ask(FIRST.replace('19', `${berth}`), 'Noted.').history.splice(0, talk.history.length - 4);
    check(program, 'lost 4 truncation');
  });

  inEveryApi('names a window behind a pinned task, whose tool calls are all the same', (program) => {
    const talk = program
      .talk(AGENT)
      .tell('Find my boat.')
      .use('look', FIRST)
      .use('look', 'My boat is not at the quay this week.');
    talk.use('look', 'Nor is it at sea.').history.splice(1, 2);
    talk.answer('I lost it.');
    check(program, 'lost 4 truncation');
  });

  inEveryApi('names a history that was cleared', (program) => {
    threeTurns(program, PLAIN);
    program.talk(PLAIN).ask('Summarize the rules of the harbour.').ask('Thanks.');
    check(program, 'lost 4 truncation', /cleared its history/);
  });

  inEveryApi('does not take a server’s other conversations for that', (program) => {
    const [ours, theirs] = [program.talk(AGENT).ask(FIRST), program.talk(AGENT).ask('Do you sell rope?')];
    ours.ask('Is the tide high?');
    theirs.ask('How much is it?');
    program.talk(AGENT).ask('Are you open?');
    check(program, 'present', /Call 3.* one of 3 conversations/);
  });

  it('nor those of other users', () => {
    const wire = new Wire().chat([user(FIRST)], 'Noted.', { user: 'a' }).chat([user('Hello')], 'Hi', { user: 'b' });
    check({ wire }, 'present');
  });

  inEveryApi('nor a batch of questions', (program) => {
    for (const question of ['Do you sell rope?', FIRST, 'Are you open?']) program.talk(PLAIN).ask(question);
    check(program, 'lost 3 boundary', /Each of the 3 calls starts with no history/);
  });

  inEveryApi('tells of a phrase that came back, and of one lost twice', (program) => {
    const talk = threeTurns(program);
    talk.history.splice(0, 2);
    talk.tell('Where am I?').use('look', `At ${PHRASE}.`).answer('Found you.');
    check(program, 'present', /lost in call 4, and came back in call 5/);
    talk.rewrite(6, '[cleared]').ask('Where again?');
    check(program, 'lost 6 eviction', /lost in call 4, came back in call 5, and was lost again/);
  });

  inEveryApi('follows a conversation that is sent as one text', (program) => {
    const opening = 'The following is a talk with the keeper of a marina.\n';
    program.once({}, `${opening}Human: ${FIRST}`, 'That is a fine place to be.');
    program.once(
      {},
      `${opening}Human: ${FIRST}\nAI: That is a fine place to be.\nHuman: Tide?`,
      'It is high until noon.',
    );
    program.once({}, `${opening}Human: Tide?\nAI: It is high until noon.\nHuman: Wind?`, 'None.');
    check(program, 'lost 3 truncation');
    assert.equal(whyOf(program.wire.index(), PHRASE).steps[1].lastSeen.call, 2);
  });
});

describe('why, beside side calls', () => {
  const sideCalls = {
    'a title from the first message': (program) => program.once({ system: 'Write a title.' }, FIRST, 'A boat'),
    'a title under the agent’s own prompt': (program) =>
      program.once(PLAIN, `Suggest a short title for: ${FIRST}`, 'A boat'),
    'a title that is asked of the agent itself': (program, all) =>
      program.send(AGENT, [...all, said('user', 'Give this chat a title.')], said('assistant', 'A boat')),
    'a chore in unknown words': (program) => program.once({ system: 'Wie heißt das?' }, FIRST, 'Ein Boot'),
    'a chore with no system prompt': (program, all) =>
      program.once({}, `Mood? ${all.map(({ text }) => text).join(' ')}`, 'Calm'),
    'a guard over the whole history': (program, all) =>
      program.send({ system: 'Say whether this is safe.' }, [...all, said('user', 'Well?')], said('assistant', 'Yes')),
  };
  for (const [name, send] of Object.entries(sideCalls)) {
    for (const agent of [AGENT, PLAIN]) {
      inEveryApi(`is not misled by ${name}, for an agent with ${agent === AGENT ? '' : 'no '}tools`, (program) => {
        const talk = threeTurns(program, agent);
        send(program, talk.history);
        check(program, 'present', /^Call 3/);
        const dropped = talk.history.splice(0, 2);
        talk.ask('Any fog?');
        send(program, [...dropped, ...talk.history]);
        check(program, 'lost 5 truncation', /Call 6 has it, but that is a side call/);
      });
    }
  }

  inEveryApi('says that the agent never had what only a guard saw', (program) => {
    program.once({ system: 'You are a moderator.' }, FIRST, 'Hide the place.');
    program.talk(PLAIN).ask('My boat is at [place] this week.');
    check(program, 'never', /^Only call 1 held it, which is a side call to a guard\. The agent itself never had it\.$/);
  });
});

describe('why, across a handoff', () => {
  const BILLING = { system: 'You are the billing agent.', tools: ['refund'] };
  const handOver = (program) =>
    Object.assign(program.talk(AGENT).tell(FIRST).use('transfer_to_billing', 'Done.'), { agent: BILLING });

  inEveryApi('follows the history', (program) => {
    handOver(program).answer('How can I help?').ask('A refund, please.');
    check(program, 'present', /^Call 3/);
  });

  inEveryApi('blames a handoff that passed none of it on', (program) => {
    handOver(program);
    program.talk(BILLING).ask('A sailor wants you.');
    check(program, 'lost 2 boundary', /“billing agent” took over/);
  });
});

describe('why, when a result is cut', () => {
  const start = 'The list of all the boats in the marina begins here. ';
  const whole = `${start.repeat(5)}${FIRST}`;
  const cuts = { shortened: `${start}…`, replaced: '[cleared]' };
  for (const [verb, cut] of Object.entries(cuts)) {
    inEveryApi(`says that it was ${verb}, as an earlier one was`, (program) => {
      const talk = program
        .talk(AGENT)
        .tell('Find my boat.')
        .use('look', `${start.repeat(5)}None.`)
        .use('look', whole);
      talk.rewrite(2, cut).use('look', 'Nothing more.').rewrite(4, cut).answer('I lost it.');
      check(program, 'lost 4 eviction', new RegExp(`^Your agent ${verb} the result of .* in call 4`));
    });

    inEveryApi(`says that it was ${verb} as a window slid`, (program) => {
      const talk = program.talk(AGENT).ask('Hello.').tell('Find my boat.').use('look', whole).answer('Found it.');
      talk.rewrite(4, cut).history.splice(0, 2);
      talk.ask('Where?');
      check(program, 'lost 4 eviction');
    });

    inEveryApi(`says that it was ${verb} in an agent with no tool calls`, (program) => {
      const talk = program
        .talk(PLAIN)
        .ask('Find my boat.', 'I will look at the boats.')
        .ask(whole, 'I will look at the quay.');
      talk.rewrite(2, cut).ask('The quay is empty.', 'I lost it.');
      check(program, 'lost 3 eviction');
    });
  }

  inEveryApi('does not take the user’s edit of a prompt for that', (program) => {
    const talk = program.talk(AGENT).ask('Hello.').ask(FIRST);
    talk.history.length = 2;
    talk.ask(FIRST.replace('19C', '20D'));
    check(program, 'lost 3 edit');
  });

  /** A trace, which has what the tool returned as well as what was sent. */
  function traced(second: object[] | undefined) {
    const log = new WireLog('import');
    const call = { id: 'a', name: 'look', arguments: {} };
    const common = { api: 'otlp', lane: 'main', at: log.at };
    const messages = [
      { role: 'user' as const, parts: [{ type: 'text' as const, text: second ? 'Find my boat.' : FIRST }] },
    ];
    writeCall(log, { ...common, id: '1', request: { model: 'm', messages }, answer: { toolCalls: [call] } });
    log.add({
      kind: 'tool.ended',
      lane: 'main',
      toolCallId: 'a',
      tool: 'look',
      outcome: 'ok',
      result: log.blob(whole),
    });
    writeCall(log, {
      ...common,
      id: '2',
      request: { model: 'm', messages: second && [...messages, ...second] },
      answer: {},
    });
    return { wire: log };
  }

  it('says that the model only ever got part of it', () => {
    const content = [{ type: 'text', text: cuts.shortened }];
    check(
      traced([{ role: 'tool', parts: [{ type: 'tool-result', toolCallId: 'a', content }] }]),
      'never eviction',
      /got only part of that in call 2/,
    );
  });

  it('does not guess where only a call’s counts were kept', () => check(traced(undefined), 'lost 2 unseen'));
});

describeCorpus('cases', 'why, on the planted runs', (dir) => {
  const expected: Record<string, { why?: object }> = JSON.parse(
    readFileSync(join(dir, 'expected-answers.json'), 'utf8'),
  );
  for (const [file, { why }] of Object.entries(expected).filter(([, answers]) => answers.why)) {
    it(`is right about ${file}`, async () => {
      assert.partialDeepStrictEqual(
        whyOf(SessionIndex.of(await importFile(join(dir, file))), 'deliver to gate 47B'),
        why,
      );
    });
  }
});
