/**
 * A session with parallel subagents, a gated tool and a free one, whose real effects are counted where they land: at
 * the image service and the paper search. Each call has a label of its own, so a repeat is plain to see.
 */
import assert from 'node:assert/strict';
import { startPaperServer } from '../../fixtures/paper-server/index.ts';
import { type RequestView, startScriptedModel } from '../../fixtures/scripted-model/index.ts';
import type { LogEvent } from '../../src/core/log/events.ts';
import type { Client } from '../../src/core/protocol/client.ts';
import { call, delegate } from './session-rig.ts';

const LABEL = /job[a-z0-9]+/;

function script({ prompt, step }: RequestView) {
  const effects = (label: string) => [
    call('search_papers', { query: `${label}search` }, `${label}search`),
    call('generate_image', { prompt: `${label}image` }, `${label}image`),
  ];
  if (/(left|right)$/.test(prompt)) return step === 0 ? { toolCalls: effects(prompt) } : 'Part done.';
  if (step === 0)
    return { text: 'Sharing the work.', toolCalls: [delegate(`${prompt}left`), delegate(`${prompt}right`)] };
  return step === 1 ? { toolCalls: effects(prompt) } : 'All done.';
}

export async function startGatedWork() {
  const model = await startScriptedModel(script);
  // A tool that takes a moment gives a kill or a race somewhere to land.
  const papers = await startPaperServer([], { intercept: () => new Promise((resolve) => setTimeout(resolve, 15)) });

  /** How often each label's tool really ran. */
  function runs(): Map<string, number> {
    const labels = [
      ...model.requests.flatMap(({ path, parsed }) => (path.includes('/images/') ? [String(parsed.prompt)] : [])),
      ...papers.requests.map(({ url }) => LABEL.exec(url.searchParams.get('search_query') ?? '')?.[0] ?? url.href),
    ];
    return new Map([...Map.groupBy(labels, (label) => label)].map(([label, each]) => [label, each.length]));
  }

  return {
    runs,
    /** Prompts must match `job[a-z0-9]+`, and differ. */
    async createSession(client: Client): Promise<string> {
      const { id: connectionId } = await client.act('connection.add', {
        name: `Scripted ${crypto.randomUUID()}`,
        api: 'openai-responses',
        baseUrl: model.baseUrl,
        model: 'scripted-model',
        offers: ['completions', 'images'],
        credential: { kind: 'none' },
      });
      const config = { connectionId, services: papers.services, policy: { generate_image: 'ask' as const } };
      return (await client.act('session.create', { config })).sessionId;
    },

    /** The free tool may run once unasked; every other run needs a yes in the log. */
    assertAuthorized(events: LogEvent[], prefix = 'job'): void {
      const gates = new Map(
        events.flatMap((event) => (event.kind === 'gate.opened' ? [[event.gateId, event.gate]] : [])),
      );
      const yeses = events.flatMap((event) =>
        event.kind === 'gate.decided' && event.decision.type === 'approve' ? [gates.get(event.gateId)] : [],
      );
      for (const [label, count] of runs()) {
        if (!label.startsWith(prefix)) continue;
        const given = yeses.filter((gate) => gate && 'toolCallId' in gate && gate.toolCallId === label).length;
        const allowed = given + (label.endsWith('search') ? 1 : 0);
        assert.ok(count <= allowed, `${label} ran ${count} times, and was allowed ${allowed}`);
      }
    },

    close: () => Promise.all([model.close(), papers.close()]),
  };
}
