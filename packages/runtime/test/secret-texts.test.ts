import { MASK } from '@muster/config';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SecretTexts } from '../../host/src/secrets/texts.ts';
import { Secrets } from '../src/masking/secrets.ts';

/** The rule at its plainest, for secrets of one line that need no quoting. */
function maskedSlowly(secrets: string[], text: string): string {
  if (secrets.includes(text)) return MASK;
  const parts = secrets.filter(({ length }) => length >= 4).sort((a, b) => b.length - a.length);
  return parts.length === 0 ? text : text.replace(new RegExp(parts.join('|'), 'g'), MASK);
}

test('secrets that overlap, repeat and come between texts are hidden leftmost and longest', () => {
  const textOf = (maxLength: number) =>
    fc.string({ unit: fc.constantFrom('a', 'a', 'a', 'b', 'b', 'é', '😀'), minLength: 1, maxLength, size: 'max' });
  const rounds = fc.array(fc.tuple(fc.array(textOf(9), { maxLength: 4 }), textOf(120)), { maxLength: 8 });
  fc.assert(
    fc.property(rounds, (given) => {
      const [texts, known] = [new SecretTexts(), [] as string[]];
      for (const [secrets, filler] of given) {
        for (const secret of secrets) texts.add(secret);
        known.push(...secrets);
        for (const text of [filler, known.join('') + filler]) expect(texts.mask(text)).toBe(maskedSlowly(known, text));
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('many secrets that begin alike and nearly match everywhere are still found', () => {
  const secrets = new Secrets(Array.from({ length: 1000 }, (_, n) => `${'a'.repeat(n + 4)}b`));
  const filler = 'a'.repeat(200_000);
  expect(secrets.maskText(`${filler}b`)).toBe(filler.slice(1003) + MASK);
});

test('keys that are all secret stay apart', () => {
  const names = Array.from({ length: 2000 }, (_, n) => `name-${n}`);
  const masked = new Secrets(names).mask(new Map(names.map((name, n) => [name, n])));
  expect([...masked]).toEqual(names.map((_, n) => [MASK + '*'.repeat(n), n]));
});
