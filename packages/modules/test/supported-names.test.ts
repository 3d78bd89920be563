import { SUPPORTED } from '@muster/config';
import { expect, test } from 'vitest';
import { builtinTables } from '../src/index.ts';

test('the configuration accepts the beacons and the sources of pillar that exist', () => {
  const { beacons, externalPillars } = builtinTables();
  expect(SUPPORTED.engines).toEqual([...builtinTables().engines().keys()]);
  expect(SUPPORTED.returners).toEqual([...builtinTables().returners().keys()]);
  expect(SUPPORTED.beacons).toEqual([...beacons().keys()]);
  expect(SUPPORTED.ext_pillar.toSorted()).toEqual([...externalPillars().keys()].sort());
});
