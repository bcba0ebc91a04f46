import assert from 'node:assert/strict';
import { join } from 'node:path';
import { QUIET } from '../../scripts/lib/real-parts.mjs';
import { runCli } from '../support/cli.ts';
import { INNER_HOST, startCompanyNetwork } from '../support/company-network.ts';
import { ANSWER, KEYS, startProviderServer } from '../support/provider-server.ts';
import { CLIENT_APIS, checkSameBytes, ENDPOINT_CLIENTS, trusting } from '../support/same-bytes.ts';
import { installed } from './support/programs.ts';

const python = (name: string) => [
  installed('agents', 'bin', 'python'),
  join(import.meta.dirname, 'python', 'programs', name),
];
const PROGRAMS = [
  { name: "Python's official clients", command: () => python('endpoints_in_code.py'), apis: CLIENT_APIS },
  { name: 'httpx, requests and urllib', command: () => python('plain_clients.py'), apis: Array(3).fill('openai-chat') },
  {
    name: "npm's official clients on Node 20",
    command: () => [installed('node20', 'bin', 'node'), ENDPOINT_CLIENTS],
    apis: CLIENT_APIS,
  },
];

describe('under capture --transparent', () => {
  let server;
  let company;
  before(async () => {
    server = await startProviderServer();
    company = await startCompanyNetwork(server.plainOrigin, server);
    company.login = 'ann:secret';
  });
  after(() => Promise.all([server.close(), company.close()]));

  for (const { name, command, apis } of PROGRAMS) {
    it(`${name} send the same bytes, and leave no key on disk`, async () => {
      // boto3 lists a set in its User-Agent, in an order that Python otherwise changes with each run.
      const env = { ...QUIET, PYTHONHASHSEED: '0' };
      await checkSameBytes(server, [...command(), server.origin], apis, { env });
    });

    it(`${name} work behind a company's proxy and CA`, async () => {
      const HTTPS_PROXY = company.proxyUrl.replace('//', `//${company.login}@`);
      const args = ['capture', '--transparent', '--host', INNER_HOST, '--', ...command(), `https://${INNER_HOST}`];
      const { stdout, stderr } = await runCli(args, { env: { ...QUIET, ...KEYS, ...trusting(server), HTTPS_PROXY } });
      assert.equal(stdout, `${ANSWER}\n`.repeat(apis.length), stderr);
      assert.match(stderr, new RegExp(`: ${apis.length} calls`));
    });
  }
});
