import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { encodeRecording } from '../../../src/export/recording.ts';
import { demoPath } from '../../../src/runtime/daemon/demos.ts';
import { importFile } from '../../../src/sources/files/read-file.ts';
import { runCli } from '../../support/cli.ts';
import { callCli } from '../../support/cli-in-process.ts';
import { closeDaemons, joinHome } from '../../support/daemon-rig.ts';
import { tempDir } from '../../support/home.ts';
import { startReceiver } from '../../support/otlp-receiver.ts';
import { everythingIn } from '../../support/struck.ts';
import { asks, chatAnswer, chatRequest, user, WireLog } from '../../support/wire-log.ts';

describe('export, with text struck', () => {
  let cwd, totals;
  const cli = (...args) => callCli(args, { cwd });
  const inspect = async (name) => {
    const { stdout, stderr } = await cli('inspect', name, '--json');
    return { ...JSON.parse(stdout), stderr };
  };

  before(async () => {
    cwd = tempDir('share');
    const request = chatRequest([user('Tell ingrid@example.org about the kestrel.')], 'gpt-4o');
    const message = asks(['a', 'kestrel_mail', { about: 'the kestrel' }]);
    writeFileSync(
      join(cwd, 'run.xray'),
      encodeRecording(new WireLog().exchange({ request, response: chatAnswer({ model: 'gpt-4o', message }) })),
    );
    ({ totals } = await inspect('run.xray'));
  });

  for (const format of ['recording', 'har', 'html']) {
    it(`writes ${format} that reads back with the same totals`, async () => {
      const redacted = await cli(
        'export',
        'run.xray',
        '--format',
        format,
        '--out',
        'a',
        '--redact',
        'kes\\w{4}',
        '--redact',
        '\\S+@\\S+',
      );
      assert.deepEqual(
        [redacted.code, redacted.stderr],
        [0, 'agent-xray: Struck before sharing: other text in 4 places.\n'],
      );
      assert.doesNotMatch(everythingIn(await importFile(join(cwd, 'a'))), /kes|ingrid/);
      await cli('export', 'run.xray', '--format', format, '--out', 'b', '--no-content');
      assert.doesNotMatch(everythingIn(await importFile(join(cwd, 'b'))), /the kestrel|ingrid/);
      const [a, b] = [await inspect('a'), await inspect('b')];
      assert.deepEqual([a.totals, b.totals], [totals, totals]);
      if (format === 'har')
        assert.match(JSON.parse(readFileSync(join(cwd, 'a'), 'utf8')).log.comment, /^Struck before/);
      assert.match(a.stderr + b.stderr, /Struck before sharing: other text in 4 places[^]*Shared with no content/);
      assert.deepEqual([a.struck[0].places, b.struck[0].noContent], [{ text: 4 }, true]);
    });
  }

  it('strikes CSV and spans too, and --no-content overrules the setting for spans', async () => {
    const env = { OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: 'true' };
    const written = async (...flags) => {
      await callCli(['export', 'run.xray', '--out', 'c', ...flags], { cwd, env });
      return readFileSync(join(cwd, 'c'), 'utf8');
    };
    assert.match(await written('--format', 'otlp'), /ingrid/);
    assert.match(await written('--format', 'otlp', '--redact-found'), /Tell \[struck-a\] about/);
    assert.doesNotMatch(await written('--format', 'otlp', '--no-content'), /ingrid|gen_ai\.input\.messages/);
    assert.match(await written('--format', 'csv', '--no-content'), /gpt-4o/);
    assert.doesNotMatch(await written('--format', 'csv', '--redact', 'kestrel'), /kestrel/);
  });

  it('strikes the spans that go to a collector', async () => {
    const receiver = await startReceiver();
    try {
      const env = { OTEL_EXPORTER_OTLP_ENDPOINT: receiver.origin, OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json' };
      const { code } = await runCli(['export', 'run.xray', '--format', 'otlp', '--content', '--redact', 'kestrel'], {
        cwd,
        env,
      });
      const sent = JSON.stringify(receiver.spans());
      assert.deepEqual([code, sent.includes('ingrid'), sent.includes('kestrel')], [0, true, false]);
    } finally {
      await receiver.close();
    }
  });

  it('says what a page still holds, until that is struck', async () => {
    const page = (...flags) => cli('export', 'run.xray', '--format', 'html', '--out', 'run.html', ...flags);
    assert.match(
      (await page()).stderr,
      /^agent-xray: The page holds [^\n]*: 1 e-mail address\. Add --redact-found[^\n]*\n$/,
    );
    assert.equal(
      (await page('--redact-found')).stderr,
      'agent-xray: Struck before sharing: 1 e-mail address in 1 place.\n',
    );
  });

  it('refuses a bad pattern, and both flags for content, in one line', async () => {
    for (const flags of [
      ['--redact', '(a'],
      ['--redact', 'a*'],
      ['--no-content', '--content'],
    ]) {
      const { code, stderr } = await cli('export', 'run.xray', '--out', 'never', ...flags);
      assert.deepEqual([code, stderr.split('\n').length, existsSync(join(cwd, 'never'))], [2, 2, false]);
    }
  });

  it('does not replay a struck recording without a word', async () => {
    await cli('export', demoPath('review'), '--out', 'demo.xray', '--redact', 'review');
    const { stderr } = await runCli(['replay', 'demo.xray', '--', process.execPath, '-e', ''], { cwd });
    assert.match(stderr, /Struck before sharing/);
    const { client } = await joinHome(tempDir('home'), 'test');
    await assert.rejects(client.act('session.replay', { path: join(cwd, 'demo.xray') }), /opened but not replayed/);
  });

  after(closeDaemons);
});
