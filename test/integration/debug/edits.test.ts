import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { chargesOf } from '../../../src/core/accounting/bill/cost.ts';
import { FORMS, KEY, nameOf, useDebugger } from '../../support/dap.ts';
import { example } from '../../support/doc-examples.ts';
import { ANSWER, KEYS, startProviderServer } from '../../support/provider-server.ts';
import { ENDPOINT_CLIENTS, filesUnder, trusting } from '../../support/same-bytes.ts';

const FORGETS = {
  prompts: ['My gate is 47B.', 'Is there a lounge?', 'Which gate?', 'Which gate, again?'],
  keepsTurns: 2,
};
const listOf = (body) => body.messages ?? body.input;
const heard = (client) => client.printed.match(/(?<=heard: ).*/g);

describe('Edits in the debugger', function () {
  this.timeout(120_000);
  const debug = useDebugger();

  for (const form of FORMS) {
    it(`sends a request that a variable and its document have changed, for one call (${nameOf(form)})`, async () => {
      const { client, model } = await debug({ ...form, ...FORGETS, keepsTurns: 1 }, { breakpoints: ['call 3'] });
      const stop = await client.stop();
      const { children } = await stop.find(['Request']);
      assert.deepEqual(
        children.slice(0, 5).map(({ name }) => name),
        ['model', 'settings', 'system', 'tools', 'messages'],
      );
      assert.match(await stop.value('Request', 'tools'), /^2 tools, ~\d+ tokens$/);
      assert.match((await stop.find(['Request', 'messages', '1 user'])).name, /^1 user \(~\d+ tokens\)$/);

      const { value } = await stop.set(['Request', 'messages', '1 user'], 'Which gate? I said "47B".');
      assert.equal(value, 'Which gate? I said "47B".');
      await stop.set(['Request', 'settings', 'temperature'], '0.5');
      stop.edit((body) => body.tools.pop());
      await stop.go();
      await client.finish();

      const sent = model.requests
        .slice(2)
        .map(({ view, parsed }) => [view.prompt, view.tools.length, parsed.temperature]);
      assert.deepEqual(sent, [
        ['Which gate? I said "47B".', 1, 0.5],
        ['Which gate, again?', 2, 0],
      ]);
      assert.deepEqual(heard(client).slice(2), ['It is 47B.', 'I do not know.']);
      const [index] = client.runs();
      const { body, requestEdit } = index.calls[2].exchange;
      assert.equal(index.readText(body), String(model.requests[2].raw));
      assert.equal(listOf(index.readJson(requestEdit.original)).at(-1).content, 'Which gate?');
      assert.deepEqual(
        index.calls.map(({ exchange }) => Boolean(exchange.requestEdit)),
        [false, false, true, false],
      );
    });

    it(`keeps an edit for the rest of the run, beside a clock and a sliding window (${nameOf(form)})`, async () => {
      const plan = { ...form, ...FORGETS, system: 'You help travellers.\nIt is {now} here.' };
      const { client, model } = await debug(plan, { breakpoints: ['lost "47B"'] });
      const stop = await client.stop();
      const system = await stop.value('Request', 'system');
      await stop.set(['Request', 'system'], system.replace('travellers.', 'travellers at 47B.'));
      stop.edit((body) =>
        listOf(body).splice(-1, 0, { role: 'user', content: 'Be brief.' }, { role: 'assistant', content: 'Yes.' }),
      );
      await stop.set(['Request', 'keep edits'], 'true');
      await stop.go();
      await client.finish();

      const [edited, later] = model.requests.slice(2).map(({ view }) => view);
      assert.match(later.system, /^You help travellers at 47B\.\nIt is \S+ here\.$/);
      assert.notEqual(later.system, edited.system);
      const texts = ['Be brief.', 'Yes.', 'Which gate?', 'It is 47B.', 'Which gate, again?'];
      assert.deepEqual(
        later.messages.map(({ text }) => text),
        texts,
      );
      assert.deepEqual(
        client.runs()[0].calls.map(({ exchange }) => exchange.requestEdit?.kept),
        [undefined, undefined, false, true],
      );
    });

    it(`gives the program a changed answer, and one written by hand (${nameOf(form)})`, async () => {
      const plan = { ...form, prompts: ['Run write_file secrets.md', 'Hello.', 'Thanks.'] };
      const { client, model } = await debug(plan, { breakpoints: ['tool write_file', 'call 3', 'call 4'] });
      let stop = await client.stop();
      await stop.set(['Answer', 'toolCalls', '0', 'arguments', 'path'], 'notes.md');
      stop.edit((answer) => (answer.text = 'A sáfer place.'));
      await assert.rejects(stop.set(['Request', 'model'], 'other'), /Call 1 has been sent/);
      await stop.go();

      stop = await client.stop();
      await stop.set(['Request', 'answer by hand'], 'Good "day".');
      await stop.go();

      stop = await client.stop();
      const { path } = await client.ask('agentXray.answerDocument', { threadId: stop.threadId });
      stop.edit((answer) => answer.toolCalls.push({ name: 'read_file', arguments: { path: 'by-hand.md' } }), path);
      await stop.go();
      assert.equal(await client.finish(), 0);

      assert.match(
        client.printed,
        /^heard: A sáfer place.\nran: write_file notes.md\n.*\nheard: Good "day".\nran: read_file by-hand.md\nheard: Noted/,
      );
      assert.deepEqual(
        model.requests.map(({ view }) => view.results[0]?.text),
        [undefined, 'write_file is done with notes.md', 'read_file is done with by-hand.md'],
      );
      const [index] = client.runs();
      const [first] = index.calls;
      assert.deepEqual(first.exchange.answerEdit.original.toolCalls[0].arguments, { path: 'secrets.md' });
      assert.deepEqual(
        index.tools.map(({ args, carried }) => [args.path, carried.call.number]),
        [
          ['notes.md', 2],
          ['by-hand.md', 5],
        ],
      );
      assert.equal(first.response.usage.output, model.requests[0].usage.output);
      assert.deepEqual(
        chargesOf(index).map(({ usd, state }) => `${state} ${Math.sign(usd)}`),
        ['done 1', 'done 1', 'done 0', 'done 0', 'done 1'],
      );
      assert.equal(index.lanes.size, 1);
    });
  }

  it('lets a written answer take the place of a provider’s error', async () => {
    const plan = { api: 'anthropic', stream: true, prompts: ['Hi.'] };
    const { client, model } = await debug(plan, { script: [{ status: 400 }, 'Saved.'], filters: ['error'] });
    const stop = await client.stop();
    writeFileSync(stop.path, example('reference/debugger.md', 'I will save it'));
    await stop.go();
    assert.deepEqual([await client.finish(), model.requests.length], [0, 2]);
    assert.equal(client.printed, 'heard: I will save it.\nran: write_file notes.md\nheard: Saved.\n');
  });

  it('refuses an edit that is not valid, keeps it, and sends nothing until it is mended', async () => {
    const { client, model } = await debug({ api: 'chat', prompts: ['Run read_file a'] }, { breakpoints: ['call 2'] });
    const stop = await client.stop();
    const good = readFileSync(stop.path, 'utf8');
    const changed = (change) => JSON.stringify({ ...JSON.parse(good), ...change });
    const { messages } = JSON.parse(good);
    for (const [text, problem] of [
      [good.replace('"gpt-4o",', '"gpt-4o"'), /It is not JSON: comma expected in line 3/],
      ['[]', /must be a JSON object/],
      [changed({ messages: 'Hi' }), /at least one message/],
      [changed({ messages: messages.slice(0, -1) }), /The tool call \w+ has no result/],
      [changed({ stream: true }), /"stream" cannot be changed/],
    ]) {
      writeFileSync(stop.path, text);
      await client.hears(problem);
      await assert.rejects(stop.go(), problem);
      assert.equal(readFileSync(stop.path, 'utf8'), text);
    }
    await assert.rejects(stop.set(['Request', 'model'], 'other'), /was not taken/);
    assert.equal(model.requests.length, 1);
    assert.equal((await client.next('agentXray.document')).path, stop.path);

    writeFileSync(
      stop.path,
      `\ufeff${good.replace('"gpt-4o",', '"gpt-4o", "seed": 9007199254740993,').replaceAll('\n', '\r\n')}`,
    );
    await assert.rejects(stop.set(['Request', 'settings', 'temperature'], 'warm'), /It is not JSON/);
    await assert.rejects(stop.set(['Request', 'model'], 'other', stop.frames[1]), /cannot be set/);
    await stop.go('next');
    await client.next('stopped');
    assert.match(String(model.requests[1].raw), /"seed":9007199254740993,/);
  });

  it('refuses an answer that is not valid, and sends as it came a request whose edit was taken back', async () => {
    const { client, model } = await debug({ api: 'chat', prompts: ['Hi.'] }, { launch: { stopOnEntry: true } });
    let stop = await client.stop();
    await stop.set(['Request', 'model'], 'other');
    await stop.set(['Request', 'model'], 'gpt-4o');
    await stop.go('next');
    stop = await client.stop();
    stop.edit((answer) => answer.toolCalls.push({ arguments: {} }));
    await assert.rejects(stop.go(), /toolCalls\.0\.name/);
    stop.edit((answer) => answer.toolCalls.pop());
    await stop.go();
    await client.finish();
    const [index] = client.runs();
    const { requestEdit, answerEdit, body } = index.calls[0].exchange;
    assert.deepEqual(
      [requestEdit, answerEdit, index.readText(body)],
      [undefined, undefined, String(model.requests[0].raw)],
    );
  });

  it('writes a key to no document and no store, and still sends one that the request holds', async () => {
    const plan = { api: 'chat', system: `The key is ${KEY}.`, prompts: ['Hi.'] };
    const { client, model } = await debug(plan, { breakpoints: ['call 1'] });
    const stop = await client.stop();
    await stop.set(['Request', 'messages', '1 user'], 'Hello.');
    assert.match(readFileSync(stop.path, 'utf8'), /The key is REDACTED\./);
    await stop.go();
    await client.finish();
    assert.deepEqual([model.requests[0].view.system, model.requests[0].view.prompt], [`The key is ${KEY}.`, 'Hello.']);
    assert.ok(!JSON.stringify(client.events).includes(KEY));
    assert.ok(!filesUnder(client.home).some((file) => readFileSync(file).includes(KEY)));
  });

  it('edits calls in transparent mode, and says that a signed request cannot be edited', async () => {
    const server = await startProviderServer();
    try {
      const client = debug.client({ env: { ...KEYS, ...trusting(server) } });
      const launch = {
        command: [process.execPath, ENDPOINT_CLIENTS, server.origin],
        transparent: true,
        hosts: ['127.0.0.1'],
      };
      await client.start(launch, { breakpoints: ['call 3', 'call 8', 'call 9', 'call 10'] });
      let stop = await client.stop();
      await stop.set(['Request', 'messages', '1 user'], 'Say goodbye.');
      await stop.go();
      stop = await client.stop();
      await stop.set(['Request', 'answer by hand'], 'From Gemini.');
      await stop.go();

      stop = await client.stop();
      assert.match(await stop.value('Request', 'read-only'), /its signature covers its body/);
      await assert.rejects(stop.set(['Request', 'messages', '1 user'], 'No.'), /its signature covers its body/);
      await stop.go();
      stop = await client.stop();
      await stop.go('next');
      stop = await client.stop();
      await stop.set(['Answer', 'text'], 'From Bedrock.');
      await stop.go();

      assert.equal(await client.finish(), 0);
      assert.deepEqual(client.printed.trim().split('\n').slice(6), [ANSWER, 'From Gemini.', ANSWER, 'From Bedrock.']);
      assert.match(server.takeReceived(), /Say goodbye\./);
    } finally {
      await server.close();
    }
  });
});
