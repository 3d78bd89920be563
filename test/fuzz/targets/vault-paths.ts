import assert from 'node:assert/strict';
import { dict } from '@muster/values';
import { expanded } from '../../../packages/modules/src/vault/patterns.ts';
import { type FuzzTarget, unlessRefused } from '../target.ts';

/** A pattern and a minion's id, divided by NUL. The id is only ever text, whatever fields it seems to hold. */
export const target: FuzzTarget = {
  covers: /modules\/src\/vault\/patterns\.ts$/,
  seeds: ['secret/{minion}/{pillar[roles]}\0web1', '{pillar[site][name]}-{minion}\0{pillar[roles]}'],
  words: ['{minion}', '{pillar}', '{pillar[roles]}', '[0]', '[site]', '{', '}', '[', ']', '$&', '\0'],
  check(input) {
    const [pattern = '', id = ''] = input.toString().split('\0');
    const pillar = { roles: ['web', 'db'], site: { name: 'ams' } };
    const withId = (minion: string) => unlessRefused(() => expanded(pattern, dict({ minion, pillar })));
    assert.deepEqual(
      withId(id),
      withId('\0')?.map((path) => path.replaceAll('\0', () => id)),
    );
  },
};
