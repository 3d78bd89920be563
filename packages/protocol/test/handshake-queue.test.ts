import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { HandshakeQueue } from '../src/handshake-queue.ts';

test('handshakes run in order, a slice in each turn, and not for a peer that has left', async () => {
  let now = 0;
  const done = [];
  const queue = new HandshakeQueue({ steady: () => now, wall: () => now });
  const handshakes = ['a', 'b', 'c', 'd'].map((name) => () => {
    now += 3;
    done.push(name);
  });
  for (const handshake of handshakes) queue.add(handshake);
  queue.remove(handshakes[1]);
  await nextTurn();
  expect(done).toEqual(['a', 'c']);
  await nextTurn();
  expect(done).toEqual(['a', 'c', 'd']);
});
