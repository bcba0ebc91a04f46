import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { checkSkill } from '../../../src/agent/check-skill.ts';

const PATH = '/skills/tidy/SKILL.md';
const front = (...lines) => ['---', ...lines, '---', 'Body'].join('\n');
const GOOD = front('name: tidy', 'description: Tidies up.');

describe('checkSkill', () => {
  const accepted = {
    'a plain skill': GOOD,
    'Windows line ends and a byte order mark': `\uFEFF${GOOD.replaceAll('\n', '\r\n')}`,
    'a folded description': front('name: tidy', 'description: >', '  Tidies', '  up.'),
    'no body': '---\nname: tidy\ndescription: Tidies up.\n---',
    'a blank line first': `\n${GOOD}`,
  };
  for (const [title, text] of Object.entries(accepted)) {
    it(`accepts ${title}`, () => {
      assert.deepEqual(checkSkill(PATH, text), {
        ok: true,
        skill: { name: 'tidy', description: 'Tidies up.', path: PATH },
        warnings: [],
      });
    });
  }

  it('accepts an unquoted colon, and only warns about a name', () => {
    const { skill, warnings } = checkSkill(PATH, front('name: Tidy Up', 'description: Use when: messy'));
    assert.equal(skill.description, 'Use when: messy');
    assert.equal(warnings.length, 2);
  });

  const refused = [
    ['/skills/tidy/skill.md', GOOD, /must be at/],
    ['/skills/SKILL.md', GOOD, /must be at/],
    [PATH, '# Tidy', /does not start/],
    [PATH, '---\nname: tidy', /never closed/],
    [PATH, front('name: tidy', 'name: again'), /not valid YAML.*line 3/],
    [PATH, front('description: *nowhere'), /not valid YAML/],
    [PATH, front('- a list'), /needs the fields/],
    [PATH, front('name: tidy', 'description: [a, b]'), /no description/],
  ];
  for (const [path, text, cause] of refused) {
    it(`names the cause for ${path} holding ${JSON.stringify(text)}`, () =>
      assert.match(checkSkill(path, text).cause, cause));
  }

  it('gives a usable skill or a cause for any text', () => {
    const starts = fc.constantFrom('name: ', 'description: ', '  ', '- ', '---', '? ', 'a: &a ', 'b: *a', 'c: !!', '');
    const line = fc.tuple(starts, fc.oneof(fc.string(), fc.string({ unit: 'binary' }))).map((parts) => parts.join(''));
    const property = fc.property(fc.array(line, { maxLength: 5 }), (lines) => {
      const check = checkSkill(PATH, front(...lines));
      assert.match(check.ok ? `${check.skill.name}${check.skill.description}` : check.cause, /^[^\n]+$/);
    });
    return fc.assert(property, { seed: 1, numRuns: 1000 });
  });
});
