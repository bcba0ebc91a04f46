import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { REFERENCE_PATH, withCurrentTables } from '../../../scripts/reference.ts';

describe('the docs', () => {
  it('list the actions, queries, commands and settings as they are', () => {
    const page = readFileSync(REFERENCE_PATH, 'utf8');
    assert.match(page, /`gate\.decide`/);
    assert.ok(page === withCurrentTables(page), 'Run: node scripts/reference.ts');
  });
});
