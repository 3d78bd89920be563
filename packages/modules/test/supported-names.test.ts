import { SUPPORTED } from '@muster/config';
import { expect, test } from 'vitest';
import { builtinBeacons } from '../src/beacons/watch.ts';
import { isPillarSource } from '../src/pillar/sources.ts';

test('the configuration accepts the beacons and the sources of pillar that exist', () => {
  expect(SUPPORTED.beacons).toEqual([...builtinBeacons().keys()]);
  expect(SUPPORTED.ext_pillar.filter(isPillarSource)).toEqual(SUPPORTED.ext_pillar);
});
