import { setImmediate as nextTurn } from 'node:timers/promises';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { type Batch, readBatchSize, runBatch, windowSize } from '../src/batch.ts';
import type { Ending, Report } from '../src/verdict.ts';

/** A batch over a, b, c and d whose minions finish when the test says so. */
function start(settings: Partial<Batch>) {
  const groups: string[] = [];
  const verdicts: string[] = [];
  const finishers = new Map<string, (outcome: Ending) => void>();
  const run = async (group: readonly string[], report: Report): Promise<void> => {
    groups.push(group.join(''));
    const waits = group.map(
      (id) => new Promise<void>((resolve) => finishers.set(id, (outcome) => resolve(report({ id, outcome })))),
    );
    await Promise.all(waits);
  };
  const defaults = {
    minions: [...'abcd'],
    size: 2,
    waitSeconds: 0,
    failhard: false,
    signal: new AbortController().signal,
  };
  const done = runBatch({ ...defaults, run, ...settings }, ({ id, outcome }) => verdicts.push(`${id} ${outcome}`));
  const settle = async (): Promise<void> => {
    await nextTurn();
    await nextTurn();
  };
  const finish = (id: string, outcome: Ending = 'returned'): Promise<void> => {
    finishers.get(id)?.(outcome);
    return settle();
  };
  return { groups, verdicts, done, finish, settle };
}

afterEach(() => {
  vi.useRealTimers();
});

describe('a batch', () => {
  it.each([
    ['2', 10, 2],
    ['70%', 3, 2],
    ['10%', 3, 1],
    ['%50', 4, 2],
    ['29%', 100, 29],
  ])('of %s over %d minions has %d slots', (word, minions, slots) => {
    expect(windowSize(readBatchSize(word), minions)).toBe(slots);
  });

  it('slides past a slow minion', async () => {
    const { groups, done, finish } = start({});
    for (const id of 'bcda') await finish(id);
    await done;
    expect(groups).toEqual(['ab', 'c', 'd']);
  });

  it('frees one slot for a minion that is lost and then returns', async () => {
    const { groups, finish } = start({});
    await finish('a', 'lost');
    await finish('a', 'returned');
    expect(groups).toEqual(['ab', 'c']);
  });

  it.each<Ending>(['failed', 'lost', 'interrupted'])(
    'with failhard stops at %s, and waits for those under way',
    async (outcome) => {
      const { verdicts, done, finish } = start({ failhard: true });
      await finish('a', outcome);
      await finish('b');
      await done;
      expect(verdicts).toEqual([`a ${outcome}`, 'b returned', 'c not_started', 'd not_started']);
    },
  );

  it('starts no more once interrupted', async () => {
    const controller = new AbortController();
    const { verdicts, done, finish } = start({ size: 1, signal: controller.signal });
    controller.abort();
    await finish('a', 'running');
    await done;
    expect(verdicts).toEqual(['a running', 'b not_started', 'c not_started', 'd not_started']);
  });

  it('keeps a slot empty for the pause', async () => {
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    const { groups, finish, settle } = start({ size: 1, waitSeconds: 5 });
    await finish('a');
    expect(groups).toEqual(['a']);
    vi.advanceTimersByTime(5000);
    await settle();
    expect(groups).toEqual(['a', 'b']);
  });
});
