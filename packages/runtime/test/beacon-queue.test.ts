import { silentLogger } from '@muster/config';
import { dict } from '@muster/values';
import { expect, test } from 'vitest';
import { BeaconQueue } from '../src/beacons/queue.ts';

test('while the master is away the latest beacon events are kept, within a size, and a loss is logged', async () => {
  const [sent, errors, heldUp] = [[], [], []];
  let isAway = true;
  const outlet = {
    send: async (name) => (isAway ? Promise.reject(new Error('away')) : sent.push(name)),
    onHeldUp: (count) => heldUp.push(count),
  };
  const log = { ...silentLogger, error: (message) => errors.push(message) };
  const queue = new BeaconQueue(outlet, log, { events: 100, bytes: 25_000 });
  for (const name of '12345') queue.add(name, dict({ line: 'x'.repeat(10_000) }));
  isAway = false;
  await expect.poll(() => heldUp).toEqual([3, 0]);
  expect(sent).toEqual(['1', '4', '5']);
  expect(errors).toEqual([expect.stringContaining('beacon events were dropped')]);
});
