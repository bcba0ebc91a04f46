import assert from 'node:assert/strict';
import { actions } from '../../../src/core/protocol/actions.ts';
import { sessionQueries } from '../../../src/core/views/queries.ts';
import { commands } from '../../../src/hosts/cli/commands.ts';
import { installDir } from '../../../src/runtime/paths.ts';
import { differences } from './compare.ts';
import { releases } from './releases.ts';
import { narrowings, surfaceOf } from './surface.ts';

describe('the commands, flags, settings, keys, actions, queries and variables', () => {
  for (const release of releases()) {
    it(`of ${release.name} are all there, and take all that they took`, () => {
      const today = surfaceOf(installDir(), { actions, sessionQueries, commands });
      const released = Object.entries(release.read('surface.json'));
      assert.deepEqual(
        released.flatMap(([name, schema]) => narrowings(schema, today[name], name)),
        [],
      );
    });
  }
});

describe('holding today to a release', () => {
  const text = { type: 'string', maxLength: 9 };
  const released = { properties: { a: text, b: { enum: ['x', 'y'], default: 'x' } }, required: ['a'] };
  const withFields = (properties, required = ['a']) => ({
    properties: { ...released.properties, ...properties },
    required,
  });

  it('lets a schema widen', () => {
    const wider = { a: { anyOf: [{ type: 'null' }, { type: 'string' }] }, b: { default: 'x' }, c: text };
    assert.deepEqual(narrowings(released, withFields(wider, []), 'it'), []);
  });

  it('names each way in which a schema narrows', () => {
    const cases = [
      [undefined, 'it is gone'],
      [withFields({ a: undefined }), 'it: a is gone'],
      [withFields({ a: { ...text, type: 'number' } }), 'it: a no longer takes string'],
      [withFields({ a: { ...text, maxLength: 8 } }), 'it: a has the maxLength 8'],
      [withFields({ a: { ...text, minLength: 1 } }), 'it: a has the minLength 1'],
      [withFields({ a: { oneOf: [{ ...text, pattern: 'z' }] } }), 'it: a has the pattern "z"'],
      [withFields({ b: { enum: ['x'], default: 'x' } }), 'it: b no longer takes y'],
      [withFields({ b: { enum: ['x', 'y'], default: 'y' } }), 'it: b has the default "y"'],
      [withFields({}, ['a', 'b']), 'it now needs b'],
    ];
    for (const [today, expected] of cases) assert.deepEqual(narrowings(released, today, 'it'), [expected]);
  });

  it('lets an answer gain a field, but not lose a field, a row or a value', () => {
    const against = (today) => differences({ rows: [{ usd: null }] }, today, 'it');
    assert.deepEqual(against({ rows: [{ usd: null, more: 1 }] }), []);
    assert.deepEqual(against({ rows: [{}] }), ['it.rows[0].usd was null and is gone']);
    assert.deepEqual(against({ rows: [] }), ['it.rows had 1 items and has 0']);
    assert.deepEqual(against({ rows: [{ usd: 0 }] }), ['it.rows[0].usd was null and is 0']);
  });
});
