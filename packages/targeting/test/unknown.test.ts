import { dict, toValue } from '@muster/values';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compileTarget } from '../src/index.ts';

const MASK = '**********';
const verdictOf = (target, minion) => compileTarget(target, 'compound').matches({ id: 'a', ...minion });

test.each([
  ['not G@role:db', { grains: undefined }, undefined],
  ['not S@10.0.0.0/8', { grains: undefined }, undefined],
  ['a or G@role:db', { grains: undefined }, true],
  ['b and G@role:db', { grains: undefined }, false],
  ['not ( b or J@role:d.* )', { pillar: undefined }, undefined],
  ['not I@role:db', { pillar: dict() }, true],
  ['I@role:web', { pillar: dict({ role: 'web', _errors: ['db.sls failed'] }) }, undefined],
  ['not G@role:db', { grains: dict({ _errors: ['role.py failed'] }) }, undefined],
  ['not G@role:db', { grains: dict({ role: 'web', _errors: ['rack.py failed'] }) }, true],
  ['not I@role:db', { pillar: dict({ role: MASK }), pillarMask: MASK }, undefined],
  ['not I@role:db', { pillar: dict({ role: 'web', key: MASK }), pillarMask: MASK }, true],
  ['I@key:*', { pillar: dict({ key: MASK }), pillarMask: MASK }, true],
  ['I@roles:web', { pillar: dict({ roles: [MASK, 'web'] }), pillarMask: MASK }, true],
  ['not I@db:port:1', { pillar: dict({ [MASK]: { port: 1 } }), pillarMask: MASK }, undefined],
])('%s on %o is %s', (target, minion, verdict) => {
  expect(verdictOf(target, minion)).toBe(verdict);
});

test('a verdict on a masked pillar is the true one, or none', () => {
  const word = fc.constantFrom('db', 'web', 'role', 'web-db');
  const { data } = fc.letrec((tie) => ({
    data: fc.dictionary(word, tie('value'), { maxKeys: 3, noNullPrototype: true }),
    value: fc.oneof({ maxDepth: 3 }, word, fc.array(tie('value'), { maxLength: 2 }), tie('data')),
  }));
  const path = fc.array(fc.oneof(word, fc.constantFrom('*', 'w*', '0')), { minLength: 2, maxLength: 4 });
  const masked = (value, secret) => {
    if (typeof value === 'string') return value.replaceAll(secret, MASK);
    if (Array.isArray(value)) return value.map((item) => masked(item, secret));
    return new Map([...value].map(([key, member]) => [masked(key, secret), masked(member, secret)]));
  };
  fc.assert(
    fc.property(data, path, word, (plain, keys, secret) => {
      const [target, pillar] = [`I@${keys.join(':')}`, toValue(plain)];
      const verdict = verdictOf(target, { pillar: masked(pillar, secret), pillarMask: MASK });
      expect([undefined, verdictOf(target, { pillar })]).toContain(verdict);
    }),
    { seed: 1, numRuns: 5000 },
  );
});
