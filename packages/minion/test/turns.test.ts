import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Turns } from '../src/jobs/turns.ts';

async function startedOf(count, config) {
  const turns = new Turns(config);
  let started = 0;
  for (let n = 0; n < count; n++) void turns.take('process', {}, () => new Promise(() => started++));
  await setImmediate();
  return started;
}

test('by default a burst gets a bounded number of processes, and with -1 as many as it asks for', async () => {
  expect(await startedOf(500, {})).toSatisfy((started) => started >= 4 && started <= 32);
  expect(await startedOf(500, { process_count_max: -1 })).toBe(500);
});

test('a job that does not fit into the queue is refused, and one that ends jobs does not wait', async () => {
  const turns = new Turns({ process_count_max: 1 });
  const large = { calls: [new Uint8Array(70_000_000)] };
  const forEver = () => new Promise(() => {});
  void turns.take('process', large, forEver);
  void turns.take('process', large, forEver);
  await expect(turns.take('process', large, forEver)).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED' });
  await expect(turns.take('urgent', {}, async () => 'ran')).resolves.toBe('ran');
});
