import { dict } from '@muster/values';
import { expect, test } from 'vitest';
import { MinionBus } from '../src/bus.ts';

const { signal } = new AbortController();
const tagsOf = ({ events }) => events.map(({ tag }) => tag);

test('a reader waits for the events that it wants, and goes on after them', async () => {
  const bus = new MinionBus();
  bus.fire('app/early', dict());
  const waiting = bus.read('app/*', bus.cursor, signal);
  for (const tag of ['other', 'app/one']) bus.fire(tag, dict());
  const first = await waiting;
  bus.fire('app/two', dict());
  expect([tagsOf(first), tagsOf(await bus.read('app/*', first.cursor, signal))]).toEqual([['app/one'], ['app/two']]);
});

test('a reader that is too far behind is told so, and one from before a restart gets all', async () => {
  const bus = new MinionBus();
  const { cursor } = bus;
  bus.fire('first', dict());
  expect(tagsOf(await bus.read('*', 'earlier-500', signal))).toEqual(['first']);
  for (let count = 0; count < 10_000; count++) bus.fire('more', dict());
  await expect(bus.read('*', cursor, signal)).rejects.toMatchObject({ code: 'EVENT_GAP' });
});
