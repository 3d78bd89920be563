import { setImmediate as settled } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { CompileQueue } from '../src/pillar/compile-queue.ts';

/** A queue for two workers, whose compiles end when the test says so. */
function openQueue() {
  const queue = new CompileQueue<string>(2);
  const [begun, endings]: [string[], (() => void)[]] = [[], []];
  const ask = (session, name: string, request = Buffer.from(name)) =>
    queue.add(session, request, () => {
      begun.push(name);
      return new Promise((resolve) => endings.push(() => resolve(name)));
    });
  const drain = async () => {
    for (await settled(); endings.length > 0; await settled()) endings.shift()?.();
  };
  return { ask, begun, drain };
}
const sessionOf = (id: string) => ({ who: { id }, isEnded: false });

test("one minion's burst waits its turn, and leaves workers for the others", async () => {
  const { ask, begun, drain } = openQueue();
  const names = Array.from({ length: 100 }, (_, n) => `a${n}`);
  const answers = names.map((name) => ask(sessionOf('a'), name));
  for (const id of ['b', 'c', 'd']) void ask(sessionOf(id), id);
  expect(begun).toEqual(['a0', 'b']);
  await drain();
  expect(begun.slice(0, 6)).toEqual(['a0', 'b', 'a1', 'c', 'd', 'a2']);
  expect(await Promise.all(answers)).toEqual(names);
});

test('equal requests share a compile only if it has not begun', async () => {
  const { ask, begun, drain } = openQueue();
  const answers = Array.from({ length: 60 }, (_, n) => ask(sessionOf('a'), `a${n}`, Buffer.from('same')));
  await drain();
  expect([begun, await Promise.all(answers)]).toEqual([
    ['a0', 'a1'],
    ['a0', ...Array(59).fill('a1')],
  ]);
});

test('nothing is compiled for a session that has ended', async () => {
  const { ask, begun, drain } = openQueue();
  const sessions = [sessionOf('a'), sessionOf('a'), sessionOf('a')];
  const answers = sessions.map((session, n) => {
    const answer = ask(session, `a${n}`).catch(({ code }) => code);
    session.isEnded = true;
    return answer;
  });
  await drain();
  expect([begun, await Promise.all(answers)]).toEqual([['a0'], ['a0', 'SESSION_ENDED', 'SESSION_ENDED']]);
});

test('a minion whose requests fill its bytes is refused alone, until they have been compiled', async () => {
  const { ask, drain } = openQueue();
  const askLarge = (id: string, n: number) => void ask(sessionOf(id), id, Buffer.alloc(7 * 1024 * 1024, n));
  for (const n of [0, 1, 2, 3, 4]) askLarge('a', n);
  expect(() => askLarge('a', 5)).toThrow('no more room for this minion');
  askLarge('b', 5);
  await drain();
  for (const n of [0, 1, 2, 3, 4]) askLarge('a', n);
});
