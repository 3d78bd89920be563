import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Outbox } from '../src/jobs/outbox.ts';

test('large returns are read one at a time, and small ones pass them', async () => {
  const [read, confirm] = [[], new Map()];
  const outbox = new Outbox({
    isConnected: () => true,
    send: ({ jid }) => new Promise((resolve) => confirm.set(jid, resolve)),
    onStored() {},
  });
  const add = (jid, bytes) => outbox.add(jid, () => read.push(jid) && { jid }, bytes);
  for (const jid of ['large 1', 'large 2', 'large 3']) add(jid, 30_000_000);
  for (const jid of ['small 1', 'small 2']) add(jid, 100);
  await setImmediate();
  expect(read).toEqual(['large 1', 'small 1', 'small 2']);
  confirm.get('large 1')();
  await setImmediate();
  expect(read.slice(3)).toEqual(['large 2']);
});
