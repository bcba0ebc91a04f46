import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { firstWordsOf } from '../../../src/core/session/wording.ts';
import { strikeLog } from '../../../src/core/share/strike.ts';
import { everythingIn, saying, strike, textsOf } from '../../support/struck.ts';
import { ask, asks, chatAnswer, chatRequest, user, WireLog } from '../../support/wire-log.ts';

const KEY = `sk-proj-${createHash('sha512').update('tern').digest('base64').replace(/\W/g, '').slice(0, 48)}`;
const foundIn = (text) => ask(saying(text).index(), 'share.preview').found.map((found) => found.text);

/** What stands between « and » is found and struck, and nothing else, also within JSON. */
function strikes(...cases: string[]): void {
  for (const marked of cases) {
    const [text, left] = [marked.replace(/[«»]/g, ''), marked.replace(/«.*»/, '[struck-a]')];
    assert.deepEqual(foundIn(text), [/«(.*)»/.exec(marked)[1]], text);
    assert.deepEqual(textsOf(strike(saying(text), { redactFound: true })), [left]);
    const [json] = textsOf(strike(saying(JSON.stringify({ out: `${text}\nDone` })), { redactFound: true }));
    assert.equal(JSON.parse(json).out, `${left}\nDone`);
  }
}

describe('what looks secret or personal', () => {
  it('is found beside a terminal’s colours, which stay', () => {
    strikes(
      `\x1b[31m«${KEY}»\x1b[0m`,
      `id\x1b[01;31m\x1b[K«AKIA${'Q7'.repeat(8)}»\x1b[m`,
      '\x1b[34m«/home/olaf»\x1b[0m/x',
      '\x1b[1m«olaf@example.org»\x1b(B',
      String.raw`echo -e "\e[32m«olaf@example.org»\033[0m"`,
      '\x1b[31mDB_PASSWORD\x1b[0m=«tern-4471»\x1b[0m',
    );
  });

  it('is struck wherever a colour begins within it', async () => {
    const property = fc.property(fc.nat(KEY.length), fc.boolean(), (at, isEscaped) => {
      const text = `${KEY.slice(0, at)}${isEscaped ? '\\u001b' : '\x1b'}[1;31m${KEY.slice(at)}`;
      const [left] = textsOf(strike(saying(text), { redactFound: true }));
      assert.equal(left.replace(/^.{1,6}\[1;31m|(?<=\]).{1,6}\[1;31m$/, ''), '[struck-a]');
    });
    await fc.assert(property, { seed: 18, numRuns: 40 });
  });

  it('takes in the whole of a password, however it is set', () => {
    strikes(
      '  POSTGRES_PASSWORD: «gullsandterns»',
      'db:\n  password: «Qm4xT9vLp2» # live',
      'password: «QmxTTvLpzR»',
      'password: «wetgreyharbourwall»',
      'api_key = «0f1e2d3c4b5a6978»',
      'auth_token: «0f1e2d3c4b5a69780f1e»',
      'SMTP_PASSWORD="«wet grey harbour»"',
      'passphrase: \'«it is "wet" here»\'',
      'DB_PASSWORD=«Qm4(x;T9&v!»',
      'DB_PASSWORD=«$almon4471» ./run',
      'Server=x;Password=«Qm4xT9vLp2»;Pooling=1',
      'My password is «Qm4xT9vLp2».',
      'postgres://app:«g@ll9@sea»@db.example.org/x',
      'curl -s \\\n  -u admin:«gullsandterns» https://a.example',
      'tool --db-password «Qm4xT9vLp2» --fast',
      'mysql -u root -p«Qm4xT9vLp2» shop',
      '<db:password>«wet harbour»</db:password>',
      'Cookie: theme=dark; session=«0f1e2d3c4b5a69780f1e»; a=b',
      'https://hooks.slack.com/services/«T0AAAAAAA/B0BBBBBBB/Qm4xT9vLp2»',
      'https://discord.com/api/webhooks/«123456789012345678/Qm4x-T9vLp2»',
    );
  });

  it('takes in the whole of an address in any alphabet, and none of the words that run into it', () => {
    strikes(
      '«rené.núñez@correo.example»',
      'An «jörg@bäckerei.example».',
      "'«aoife.o'neill@post.example»'",
      "b'«olaf@example.org»'",
      '«ольга@пример.рф»',
      '連絡先は«hana@example.jp»まで',
      'ユーザー«hana@example.jp»です',
      '请发到«li@example.cn»谢谢',
      '«min@example.kr»으로',
    );
  });

  it('takes in a home folder in each spelling', () => {
    strikes(
      '«/mnt/d/Users/olaf»/x',
      '«/c/Users/olaf»/x',
      '«C:\\Users\\Ingrid van Dahl»\\x',
      '«c:\\users\\ingrid dahl»\\x',
      'See «/Users/olaf» and src/x',
      'projects/«-home-olaf»-app/x',
      '«-Users-olaf»-app',
      'sessions/«--home-olaf»-app--/x',
      '«C--Users-olaf»-app',
    );
    const result = strike(saying('/home/olaf.dahl/app', '-home-olaf-dahl-app'), { redactFound: true });
    assert.deepEqual(textsOf(result), ['[struck-a]/app', '[struck-b]-app']);
  });

  it('is not found in code and prose', () => {
    for (const text of [
      'password: required\npassword: string;\npassword: SecretStr\nsecret: Uint8Array,\napi_key: Optional[str] = None',
      'password: req.body.password2,\npassword = b64decode(x)\nDB_PASSWORD=getenv("X")\nsecret = sha256(a, b)',
      'DB_PASSWORD=$DB_PASSWORD2 A_SECRET=$(cat x) B_TOKEN=$secret\nDB_PASSWORD: ${{ secrets.DB }}',
      'The password is required. Password: forgotten. Use --password followed by yours.',
      'input("Password: ") + name + "!"\n{"password": "Enter your password"}',
      'docker run -u 1000:100000 --home-dir x; var(--home-bg-color); go-home-now; mkdir -pv a1b2c3d4',
      'http://localhost:3000?to=@me\nexport API_KEY=sk-ant-...',
    ]) {
      assert.deepEqual(foundIn(text), [], text);
    }
  });

  it('is counted by its texts and by their places', () => {
    const { index } = strike(saying('a@a.example, b@a.example', 'A@a.example'), { redactFound: true });
    assert.deepEqual(ask(index, 'share.struck'), ['Struck before sharing: 2 e-mail addresses in 3 places.']);
  });
});

describe('compressed text in base64', () => {
  it('is searched', () => {
    for (const [lead, pack] of [
      ['', gzipSync],
      ['blob/', gzipSync],
      ['', deflateSync],
    ] as const) {
      const log = saying(`Take ${lead}${pack(`key ${KEY}`).toString('base64')} now`);
      assert.deepEqual(textsOf(strike(log, { redact: ['sk-proj-\\w+'] })), ['Take [struck-a] now']);
    }
  });

  it('is counted, and left out if asked, where it cannot be unpacked', () => {
    const packed = brotliCompressSync(`${KEY} `.repeat(9)).toString('base64');
    const others = `${'0F'.repeat(32)} src/main/java/org/example/harbour/v2/Pilots/TheirBoats/Mooring12`;
    const log = saying(`Take ${packed} now`, others);
    assert.deepEqual(strike(log, { redact: ['now'] }).struck.unsearched, { file: 1 });
    const [first, second] = textsOf(strike(log, { dropUnsearchable: true }));
    assert.deepEqual([first.includes(packed), second], [false, others]);
  });
});

describe('marks and patterns', () => {
  it('goes on after the marks of an earlier striking', () => {
    const once = strike(saying('owl', 'tern and gull'), { redact: ['gull'] });
    assert.deepEqual(textsOf(strike(once.log, { redact: ['owl|tern'] })), ['[struck-b]', '[struck-c] and [struck-a]']);
  });

  it('names each pattern that matched nothing, but not in the copy', () => {
    const { warnings, log } = strike(saying('a barn owl'), { redact: ['barn owl', 'owl', 'kestrel\\d'] });
    assert.deepEqual(warnings, ['The pattern "kestrel\\d" matched nothing.']);
    assert.doesNotMatch(everythingIn(log), /kestrel/);
  });

  it('keeps a mark whole at the start of a lane’s name', () => {
    assert.equal(firstWordsOf('> [struck-a] wrote this'), '[struck-a] wrote this');
  });
});

describe('the names in a log with no content', () => {
  const TUNED = 'ft:gpt-4o-2024-08-06:kestrel:kestrel-bot:Ab12';
  const calling = (model, more = {}) =>
    new WireLog().exchange({ request: chatRequest([user('Hi')], model), response: chatAnswer({ model }), ...more });

  it('do not say whose model it is', () => {
    const arn = 'arn:aws:bedrock:us-east-1:210987654321:inference-profile/us.amazon.nova-lite-v1:0';
    const converse = { output: { message: { content: [] } }, usage: { inputTokens: 90, outputTokens: 9 } };
    for (const log of [
      calling(TUNED),
      calling('kestrel-chat', {
        path: '/openai/deployments/kestrel-chat/chat/completions',
        response: chatAnswer({ model: 'gpt-4o' }),
      }),
      calling(arn, { path: `/model/${encodeURIComponent(arn)}/converse`, response: converse }),
    ]) {
      const result = strike(log, { noContent: true });
      assert.doesNotMatch(everythingIn(result.log), /kestrel|210987654321/);
      assert.equal(result.index.calls.length, 1);
    }
  });

  it('stay where the user’s own price goes by them', () => {
    const source = SessionIndex.of(calling(TUNED), { [TUNED]: { input: 1, output: 2 } });
    assert.deepEqual(strikeLog(source, '', { noContent: true }).warnings, [`Names of models that stayed: ${TUNED}.`]);
  });

  it('are told, and struck or warned of where a pattern matches', () => {
    const request = chatRequest([user('Hi'), asks(['a', 'kestrel_find', {}])], 'kestrel-7b');
    const log = calling('kestrel-7b', { request }).exchange({
      path: '/v1beta/models/kestrel-7b:generateContent',
      request: { contents: [] },
      response: {},
    });
    assert.deepEqual(strike(log, { noContent: true, redact: ['kestrel'] }).warnings, [
      'Names of models that stayed: kestrel-7b. Other names that stayed: [struck-a]_find.',
      'The text is still in 1 name of a model and 1 address, without which the calls could not be read or priced.',
    ]);
  });
});
