import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { tool } from '@langchain/core/tools';
import { Command, InMemoryStore, interrupt, MemorySaver } from '@langchain/langgraph';
import { z } from 'zod';
import { checkSkill } from '../../../src/agent/check-skill.ts';
import { ALL_PARTS, APIS, call, calls, closeServers, startAgent } from '../../support/agent-harness.ts';
import { png } from '../../support/papers.ts';

const write = (file_path, content) => call('write_file', { file_path, content });
const task = (description, subagent_type = 'general-purpose') => call('task', { description, subagent_type });
const skill = (name) => `---\nname: ${name}\ndescription: About ${name}.\n---\nThe body of ${name}.\n`;
const SKILLS = { '/skills/bundled/SKILL.md': skill('bundled') };

/** Each agent's replies, by the prompt that it was given. */
const byPrompt = (replies) => (view) => replies[view.prompt]?.[view.step] ?? 'Done';

describe('the assembled agent', () => {
  afterEach(closeServers);

  it('sends each contributor to the system prompt as a block of its own', async () => {
    const agent = await startAgent(['Hi'], { instructions: 'Be terse.' });
    await agent.say('Hello');
    assert.deepEqual(
      agent.views()[0].systemBlocks.map((block) => block.trim().split(/\n|(?<=\.) /)[0]),
      [
        'Be terse.',
        'You are a research agent.',
        '## Filesystem',
        '## Subagents',
        '## `write_todos`',
        '## Research',
        '## Skills System',
        '<agent_memory>',
      ],
    );
  });

  it('reports the very tools that each agent sends', async () => {
    const names = ['general-purpose', 'reader', 'critic'];
    const agent = await startAgent(byPrompt({ main: [calls(...names.map((name) => task(name, name)))] }));
    await agent.say('main');
    assert.deepEqual(Object.keys(agent.subagents), names);
    for (const [name, tools] of Object.entries(agent.tools)) {
      const sent = agent.server.requests.find(({ view }) => view.prompt === name).parsed.tools;
      assert.deepEqual(
        tools,
        sent.map(({ name, description, parameters }) => ({ name, description, schema: parameters })),
      );
    }
    assert.ok('tools' in agent.subagents.reader.graph.nodes);
  });

  const TRACES = {
    plan: /write_todos/,
    subagents: /subagent_type|## Subagents/,
    skills: /Skills System|\/skills\//,
    memory: /agent_memory|\/memories\//,
    research: /search_papers|fetch_paper|propose_outline|critic:/,
    images: /generate_image/,
  };
  for (const part of Object.keys(TRACES)) {
    it(`leaves ${part} out of the request when it is off, and nothing else`, async () => {
      const agent = await startAgent([calls(call('ls')), 'Hi'], {
        parts: { ...ALL_PARTS, [part]: false },
        skills: SKILLS,
      });
      await agent.say('Hello');
      const sent = agent.server.requests[1].raw.toString();
      assert.deepEqual(
        Object.keys(TRACES).filter((name) => !TRACES[name].test(sent)),
        [part],
      );
    });
  }

  it('keeps the plan through a turn with planning off', async () => {
    const todos = [{ content: 'Read', status: 'pending' }];
    const checkpointer = new MemorySaver();
    await (await startAgent([calls(call('write_todos', { todos })), 'Hi'], { checkpointer })).say('Plan');
    const without = await startAgent(['Hi'], { checkpointer, parts: { ...ALL_PARTS, plan: false } });
    await without.say('Hello');
    assert.deepEqual((await without.state()).todos, todos);
  });

  it('puts guards on every agent, and lets them pause a subagent', async () => {
    const guarded = [];
    const guards = (agentName) => {
      guarded.push(agentName);
      const wrapToolCall = (request, handler) => {
        if (request.toolCall.name === 'write_file') interrupt(agentName);
        return handler(request);
      };
      return [{ name: 'Gate', wrapToolCall }];
    };
    const agent = await startAgent(byPrompt({ Go: [calls(task('A'))], A: [calls(write('/a.md', 'a'))] }), { guards });
    const paused = await agent.agent.invoke({ messages: ['Go'] }, agent.config);
    assert.deepEqual(new Set(guarded), new Set(['critic', 'general-purpose', 'main', 'reader']));
    assert.equal(paused.__interrupt__[0].value, 'general-purpose');
    const done = await agent.agent.invoke(new Command({ resume: true }), agent.config);
    assert.equal(done.files['/a.md'].content, 'a');
  });

  it("keeps a subagent's edit and deletion when a sibling returns its stale copy", async () => {
    const agent = await startAgent(
      byPrompt({
        Go: [calls(write('/x.md', 'old'), write('/y.md', 'y')), calls(task('A'), task('B'))],
        A: [calls(write('/x.md', 'new'), call('delete', { file_path: '/y.md' }))],
        B: [calls(write('/b.md', 'b'))],
      }),
    );
    await agent.say('Go');
    const { files } = await agent.state();
    assert.deepEqual(
      Object.entries(files).map(([path, file]) => [path, file.content]),
      [
        ['/x.md', 'new'],
        ['/b.md', 'b'],
      ],
    );
    assert.equal(files['/x.md'].modified_at, '1970-01-01T00:00:00.000Z');
  });

  it('does not let two edits in one reply undo each other in silence', async () => {
    const edit = (old_string) => call('edit_file', { file_path: '/x.md', old_string, new_string: 'new' });
    const agent = await startAgent([calls(write('/x.md', 'one two')), calls(edit('one'), edit('two')), 'Done']);
    await agent.say('Go');
    assert.equal((await agent.state()).files['/x.md'].content, 'new two');
    assert.match(agent.results()[2], /was not run\. Make it again/);
  });

  it('answers a throwing tool, bad arguments, a bad path and an unknown subagent with text', async () => {
    const broken = tool(() => Promise.reject(new Error('It broke.')), {
      name: 'broken',
      description: 'x',
      schema: z.object({}),
    });
    const bad = calls(
      call('broken'),
      call('cite'),
      task('x', 'nobody'),
      write('a.md', ''),
      call('delete', { file_path: '/' }),
    );
    const agent = await startAgent([bad, 'Sorry'], { extraTools: [broken] });
    await agent.say('Go');
    const patterns = [/It broke/, /expected string/, /allowed types/, /absolute path/, /root cannot/];
    for (const [index, pattern] of patterns.entries()) assert.match(agent.results()[index], pattern);
    assert.doesNotMatch(agent.results().join(), /node_modules/);
  });

  it("ends the turn when a subagent's model fails, and resumes from there", async () => {
    const agent = await startAgent([calls(task('A')), { status: 401 }, 'Report', 'Done']);
    await assert.rejects(agent.say('Go'), /Incorrect API key/);
    await agent.agent.invoke(null, agent.config);
    assert.deepEqual(agent.results(), ['Report']);
  });

  for (const api of APIS) {
    it(`gets a tool's image to the model over ${api}`, async () => {
      const content = [
        { type: 'text', text: 'Shot' },
        { type: 'image', mimeType: 'image/png', data: Buffer.from(png(1)).toString('base64') },
      ];
      const shoot = tool(() => content, { name: 'shoot', description: 'x', schema: z.object({}) });
      const agent = await startAgent([calls(call('shoot'), call('ls')), 'Seen'], { api, extraTools: [shoot] });
      await agent.say('Go');
      const holders = agent.views()[1].messages.filter((message) => message.images > 0);
      assert.deepEqual(
        holders.map(({ role }) => role),
        [api === 'openai-chat' ? 'user' : 'tool'],
      );
    });
  }

  describe('skills', () => {
    it('lists a skill without its body, opens it with read_file, and offers a new one from the next turn', async () => {
      const first = calls(
        call('read_file', { file_path: '/skills/bundled/SKILL.md' }),
        write('/skills/mine/SKILL.md', skill('mine')),
        write('/skills/bad/SKILL.md', 'No front matter'),
      );
      const agent = await startAgent([first, 'Done', 'Hi'], { skills: SKILLS });
      await agent.say('Go');
      await agent.say('Again');
      const [, sameTurn, nextTurn] = agent.views().map((view) => view.system);
      assert.match(sameTurn, /About bundled/);
      assert.doesNotMatch(sameTurn, /About mine|The body of/);
      assert.match(nextTurn, /About mine/);
      assert.match(agent.results()[0], /The body of bundled/);
      assert.match(agent.results()[2], /bad\/SKILL.md will not be offered\. It does not start with/);
      assert.deepEqual(
        (await agent.state()).skillsMetadata.map(({ name }) => name),
        ['bundled', 'mine'],
      );
    });

    it('lets a session edit a bundled skill, and restores it when the copy is deleted', async () => {
      const file_path = '/skills/bundled/SKILL.md';
      const steps = [
        call('edit_file', { file_path, old_string: 'body', new_string: 'rest' }),
        call('read_file', { file_path }),
        call('delete', { file_path }),
        call('read_file', { file_path }),
        call('delete', { file_path }),
      ];
      const agent = await startAgent([...steps.map((step) => calls(step)), 'Done'], { skills: SKILLS });
      await agent.say('Go');
      const [, edited, , restored, refused] = agent.results();
      assert.match(edited, /The rest of/);
      assert.match(restored, /The body of/);
      assert.match(refused, /cannot be deleted/);
    });

    it('bundles only skills that follow the specification', () => {
      const folder = new URL('../../../media/skills/', import.meta.url);
      const names = readdirSync(folder);
      assert.ok(names.length >= 3);
      for (const name of names) {
        const text = readFileSync(new URL(`${name}/SKILL.md`, folder), 'utf8');
        assert.deepEqual(checkSkill(`/skills/${name}/SKILL.md`, text).warnings, []);
      }
    });
  });

  it('keeps /memories/ for the next session, and no other file', async () => {
    const store = new InMemoryStore();
    const saves = calls(
      write('/memories/style.md', "Use $$ and $' freely."),
      write('/memories/huge.md', 'x'.repeat(30_000)),
      write('/a.md', 'a'),
    );
    await (await startAgent([saves, 'Saved'], { store })).say('Remember');
    const later = await startAgent([calls(call('glob', { pattern: '**/*.md' })), 'Hi'], { store });
    await later.say('Hello');
    assert.ok(later.views()[0].system.includes("/memories/style.md\nUse $$ and $' freely."));
    assert.match(later.views()[0].system, /huge.md\n\(Too long/);
    assert.deepEqual(later.results(), ['/memories/huge.md\n/memories/style.md']);
  });
});
