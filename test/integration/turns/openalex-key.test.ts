import assert from 'node:assert/strict';
import { call, closeRigs, startRig } from '../../support/session-rig.ts';
import { everythingIn } from '../../support/traffic.ts';

const KEY = 'PLANTED-openalex-1234';

describe('OPENALEX_API_KEY', () => {
  afterEach(closeRigs);

  /** The search is answered here, and goes to no socket. */
  async function searchWith(config) {
    const sent = [];
    const rig = await startRig({
      config,
      env: { OPENALEX_API_KEY: KEY },
      script: [{ toolCalls: [call('search_papers', { query: 'tides', source: 'openalex' })] }, { text: 'None.' }],
      async fetch(input, init) {
        const request = new Request(input, init);
        if (request.url.startsWith(rig.model.origin)) return fetch(request);
        sent.push(request.headers.get('authorization'));
        return Response.json({ meta: { count: 0 }, results: [] });
      },
    });
    await rig.send('Search.');
    return { sent, recorded: everythingIn(rig.recording()) };
  }

  it('goes with a search, and is not recorded', async () => {
    const { sent, recorded } = await searchWith({});
    assert.deepEqual(sent, [`Bearer ${KEY}`]);
    assert.doesNotMatch(recorded, /PLANTED/);
  });

  it('stays back where a setting names another server', async () => {
    const { sent } = await searchWith({ services: { openAlexUrl: 'https://mirror.example' } });
    assert.deepEqual(sent, [null]);
  });
});
