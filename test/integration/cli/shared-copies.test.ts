import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { FINDING_KINDS } from '../../../src/core/answers/check/kinds.ts';
import { ClaudeLog } from '../../support/agent-logs.ts';
import { callCli } from '../../support/cli-in-process.ts';
import { tempDir } from '../../support/home.ts';
import { wastefulRun } from '../../support/wasteful-run.ts';

describe('questions about a copy that lacks text', () => {
  let cwd;
  const cli = (...args) => callCli(args, { cwd });
  const json = async (...args) => JSON.parse((await cli(...args, '--json')).stdout);
  const kindsIn = async (file, where) =>
    (await json('check', file, '--fail-on', FINDING_KINDS.join())).results.filter(where).map(({ kind }) => kind);

  before(async () => {
    cwd = tempDir('copies');
    new ClaudeLog().prompt('Meet the kestrel at noon.').answer('I will.').save(join(cwd, 'run.jsonl'));
    await cli('export', 'run.jsonl', '--out', 'blank.xray', '--no-content');
    await cli('export', 'run.jsonl', '--out', 'struck.xray', '--redact', 'kestrel');
  });

  it('says that why is not known with no content, even for a phrase that the filler has', async () => {
    for (const phrase of ['kestrel', 'ba']) {
      const { code, stdout } = await cli('why', 'blank.xray', phrase);
      assert.equal(code, 0);
      assert.match(stdout, /^Not known\. This copy was shared with no content[^\n]*\n$/);
      const { verdict, cause, noContent } = await json('why', 'blank.xray', phrase);
      assert.deepEqual([verdict, cause, noContent], ['never', 'unseen', true]);
    }
  });

  it('says that a phrase may have been struck, only where text was and the phrase is not found', async () => {
    const said = async (file, phrase) => (await cli('why', file, phrase)).stdout;
    assert.match(await said('struck.xray', 'kestrel'), /^Not in what can be seen\..*may have been struck/);
    assert.match(await said('struck.xray', 'at noon'), /^Present\.(?![^]*may have been struck)/);
    assert.match(await said('run.jsonl', 'falcon'), /^Never in the context\.(?![^]*struck)/);
  });

  it('fails a check for a kind that could not be looked for', async () => {
    const { code, stdout } = await cli('check', 'blank.xray', '--fail-on', 'forgetting');
    assert.equal(code, 1);
    assert.match(stdout, /^FAIL .*could not be looked for: this copy was shared with no content/);
    const isUnknown = ({ value }) => value === null;
    assert.deepEqual(await kindsIn('blank.xray', isUnknown), ['forgetting', 'repeated-tool-calls']);
    assert.deepEqual(await kindsIn('struck.xray', isUnknown), []);
    await cli('export', 'run.jsonl', '--format', 'otlp', '--out', 'counts.json');
    assert.match((await cli('check', 'counts.json', '--fail-on', 'unused-schemas')).stdout, /^FAIL .*only the counts/);
  });

  it('passes no kind with no content that the original fails', async () => {
    writeFileSync(join(cwd, 'waste.har'), wastefulRun());
    await cli('export', 'waste.har', '--out', 'waste.xray', '--no-content');
    const failed = await kindsIn('waste.har', ({ holds }) => !holds);
    assert.ok(failed.length > 0);
    assert.deepEqual(await kindsIn('waste.xray', ({ holds, kind }) => holds && failed.includes(kind)), []);
  });
});
