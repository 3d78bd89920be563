import { statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { FileMinion } from '../../../test/file-support.ts';

test('file.mknod makes a pipe, and corrects its mode', async () => {
  const minion = new FileMinion();
  const run = (args: object) => minion.state('file.mknod', 'run/queue', { ntype: 'p', ...args });
  expect(await run({ test: true })).toMatchObject({ result: null });
  expect(minion.tree()).toEqual({});
  expect(await run({})).toMatchObject({ result: true, changes: { new: expect.stringContaining('Fifo pipe') } });
  expect((await run({})).changes).toEqual({});
  expect((await run({ mode: '0640' })).changes).toEqual({ mode: '0640' });
  expect(statSync(minion.path('out/run/queue')).mode).toBe(0o10640);
});

test('file.mknod leaves a file that is in the way', async () => {
  const minion = new FileMinion({ 'out/queue': 'data' });
  expect(await minion.refusal('file.mknod', 'queue', { ntype: 'p' })).toContain('is not a fifo pipe');
  expect(await minion.returnOf('file.get_devmm', '/dev/null')).toEqual([1, 3]);
});
