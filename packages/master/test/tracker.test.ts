import { silentLogger } from '@muster/config';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { EventBus } from '../src/events/bus.ts';
import { Presence } from '../src/presence/presence.ts';
import { beatInterval, PresenceTracker } from '../src/presence/tracker.ts';
import { manageRunners } from '../src/runners/manage.ts';
import { LongPoll } from '../src/store/long-poll.ts';
import { Database } from '../src/store/sqlite/database.ts';
import { SqliteStore } from '../src/store/sqlite/store.ts';
import { temporaryFolder } from './support.ts';

const INTERVAL = 2000;
const TICK = 250;

/** Ticks from `from` to `to`, and gives each change with its time. */
function ticks(tracker, from, to) {
  const changes = [];
  for (let now = from + TICK; now <= to; now += TICK)
    changes.push(...tracker.tick(now).map(({ reason }) => [now, reason]));
  return changes;
}

function withOnePresent() {
  const tracker = new PresenceTracker([], INTERVAL, 0);
  expect(tracker.heard('a', { at: 0, interval: INTERVAL }, 0)).toEqual([
    { id: 'a', change: 'new', reason: 'connected' },
  ]);
  return tracker;
}

describe('timing', () => {
  test('silence is a loss after three beats, inside seven seconds', () => {
    expect(ticks(withOnePresent(), 0, 20_000)).toEqual([[6250, 'silence']]);
  });

  test('a close is a loss at once, even just after the master has started', () => {
    expect(withOnePresent().closed('a', 10)).toEqual([{ id: 'a', change: 'lost', reason: 'connection_closed' }]);
  });

  test('a remembered minion has a grace period, in which a close is no loss', () => {
    const tracker = new PresenceTracker(['a'], INTERVAL, 0);
    expect(tracker.closed('a', 10)).toEqual([]);
    expect(ticks(tracker, 0, 20_000)).toEqual([[8250, 'not_back']]);
  });

  test('a goodbye counts in the grace period too', () => {
    expect(new PresenceTracker(['a'], INTERVAL, 0).departed('a', 'goodbye', 10)).toHaveLength(1);
  });

  test('a short stall delays a loss by its own length only', () => {
    expect(ticks(withOnePresent(), 1250, 20_000)).toEqual([[7750, 'silence']]);
  });

  test('after a long stall, an echo that lay in the queue does not make the close behind it a loss', () => {
    const tracker = withOnePresent();
    expect(tracker.heard('a', { at: 0, interval: INTERVAL }, 60_000)).toEqual([]);
    expect(tracker.closed('a', 60_001)).toEqual([]);
    expect(tracker.heard('a', { at: 60_100, interval: INTERVAL }, 60_101)).toEqual([]);
    expect(tracker.closed('a', 60_200)).toHaveLength(1);
  });

  test('a master that takes input but is too slow to send beats does not hold the close against the minion', () => {
    const tracker = withOnePresent();
    for (const now of [1500, 3000, 4500, 6000]) tracker.departed('other', 'goodbye', now);
    expect(tracker.closed('a', 6100)).toEqual([]);
    expect(ticks(tracker, 6000, 20_000)).toEqual([[14_250, 'not_back']]);
  });

  test.each([
    [3, 2000],
    [2000, 2000],
    [2500, 2000],
    [9000, 7200],
  ])('a fleet of %i beats every %i ms', (size, interval) => {
    expect(beatInterval(INTERVAL, size)).toBe(interval);
  });
});

describe('with beats far apart', () => {
  const STRETCHED = 8000;
  const others = Array.from({ length: 10 }, (_, index) => `other${index}`);
  /** At 8000, `a` has just been sent its second beat. */
  function asked(...options) {
    const tracker = new PresenceTracker([], INTERVAL, 0, ...options);
    tracker.heard('a', { at: 0, interval: STRETCHED }, 0);
    expect(ticks(tracker, 0, 8000)).toEqual([]);
    tracker.asked('a', 8000);
    return tracker;
  }

  test('a beat has to be answered in four seconds, and a further beat gives no more time', () => {
    const tracker = asked();
    ticks(tracker, 8000, 10_000);
    tracker.asked('a', 10_000);
    expect(ticks(tracker, 10_000, 40_000)).toEqual([[12_250, 'silence']]);
  });

  test('the echo of an earlier beat leaves the later one open', () => {
    const tracker = asked();
    tracker.asked('a', 8250);
    tracker.heard('a', { at: 8000, interval: STRETCHED }, 8500);
    expect(ticks(tracker, 8500, 40_000)).toEqual([[14_750, 'silence']]);
  });

  test.each([
    ['short', 9500, [13_750, 'silence']],
    ['long', 13_000, [24_250, 'not_back']],
  ])("a %s stall of the master's is not held against the minion", (_length, wakesAt, loss) => {
    expect(ticks(asked(), wakesAt - TICK, 40_000)).toEqual([loss]);
  });

  test('nobody is lost while what arrived before the deadline is unread', () => {
    const tracker = asked();
    for (let now = 8000; now <= 30_000; now += TICK) expect(tracker.tick(now, Math.max(0, now - 11_000))).toEqual([]);
    expect(tracker.tick(30_000, 0)).toHaveLength(1);
  });

  test.each([
    ['late echoes from many minions put a loss off', others, 15_250],
    ['those from one do not', others.map(() => 'other'), 12_250],
  ])('%s', (_name, late, lostAt) => {
    const tracker = asked();
    ticks(tracker, 8000, 11_000);
    for (const each of late) tracker.heard(each, { at: 9000, interval: 60_000 }, 11_000);
    expect(ticks(tracker, 11_000, 40_000)).toEqual([[lostAt, 'silence']]);
  });

  test('a cluster waits until the minion has given its master up, and has had time to reach another', () => {
    expect(ticks(asked(5000), 8000, 40_000)).toEqual([[29_250, 'silence']]);
  });
});

test('with beats at the base interval, the time to answer one never brings a loss forward', () => {
  const input = fc.tuple(fc.constantFrom('ask', 'echo', 'wait'), fc.integer({ min: 0, max: 1500 }));
  const property = fc.property(fc.array(input, { maxLength: 60, size: 'max' }), (inputs) => {
    const [told, untold] = [withOnePresent(), withOnePresent()];
    let now = 0;
    for (const [kind, ms] of inputs) {
      now += ms;
      expect(told.tick(now)).toEqual(untold.tick(now));
      if (kind === 'ask') told.asked('a', now);
      const beat = { at: now - ms, interval: INTERVAL };
      if (kind === 'echo') expect(told.heard('a', beat, now)).toEqual(untold.heard('a', beat, now));
    }
  });
  fc.assert(property, { seed: 1 });
});

const IDS = ['a', 'b', 'c', 'd'];
const id = fc.constantFrom(...IDS);
const step = fc.oneof(
  { weight: 4, arbitrary: fc.record({ kind: fc.constant('beat'), id, delay: fc.integer({ min: 0, max: 3000 }) }) },
  fc.record({ kind: fc.constantFrom('close', 'goodbye'), id }),
  { weight: 2, arbitrary: fc.record({ kind: fc.constant('run'), ms: fc.integer({ min: 0, max: 9000 }) }) },
  fc.record({ kind: fc.constantFrom('stall', 'restart'), ms: fc.integer({ min: 0, max: 60_000 }) }),
);

test("over any history, replaying the change events gives the runner's answer", async () => {
  let now = 0;
  const clock = { wall: () => now, steady: () => now };
  const store = new SqliteStore(Database.open(`${temporaryFolder()}/store`, false), clock, silentLogger);
  const bus = new EventBus(store, new LongPoll(store), clock, 1000);
  const config = { heartbeat_interval: INTERVAL / 1000, loop_interval: 60, presence_events: true };
  const start = async () => new Presence({ config, store, bus, clock, log: silentLogger }, await store.present());
  const runner = manageRunners.find(({ name }) => name === 'manage.present');
  const replayed = new Set();
  let changes = 0;
  let cursor = await store.latestCursor();

  async function replay() {
    await store.write([]);
    const page = await store.eventsAfter(cursor, (tag) => tag === 'salt/presence/change');
    cursor = page.cursor;
    for (const { data } of page.events) {
      changes++;
      for (const lost of data.get('lost')) expect(replayed.delete(lost), `${lost} was lost while absent`).toBe(true);
      for (const added of data.get('new')) {
        expect(replayed.has(added), `${added} was new while present`).toBe(false);
        replayed.add(added);
      }
    }
  }

  const property = fc.asyncProperty(fc.array(step, { maxLength: 40, size: 'max' }), async (steps) => {
    let presence = await start();
    for (const { kind, id, ms, delay } of steps) {
      const before = presence.ids();
      if (kind === 'beat') presence.heard(id, { at: now - delay, interval: INTERVAL });
      if (kind === 'close') presence.closed(id);
      if (kind === 'goodbye') presence.departed(id, 'goodbye');
      if (kind === 'run') for (const end = now + ms; now < end; now += TICK) presence.tick();
      if (kind === 'stall' || kind === 'restart') {
        presence.tick();
        await replay();
        const whenDeaf = presence.ids();
        now += ms + 2 * TICK + 1;
        if (kind === 'restart') presence = await start();
        presence.tick();
        expect(presence.ids(), 'time spent deaf changes nothing').toEqual(whenDeaf);
      } else if (id) {
        expect(presence.ids().filter((other) => other !== id)).toEqual(before.filter((other) => other !== id));
      }
      await replay();
      const answer = await runner.invoke({ args: [], kwargs: new Map() }, { presence, fleet: { ids: () => IDS } });
      expect(answer).toEqual([...replayed].sort());
    }
  });
  await fc.assert(property, { seed: 20_261_225, numRuns: 100 });
  expect(changes).toBeGreaterThan(300);
  await store.close();
});

test('nobody is given up after a restart while the others are still coming back', () => {
  const slow = Array.from({ length: 20 }, (_, index) => `slow${index}`);
  const tracker = new PresenceTracker([...slow, 'dead'], INTERVAL, 0);
  for (const [index, id] of slow.entries()) {
    const now = (index + 1) * 1000;
    expect(ticks(tracker, now - 1000, now)).toEqual([]);
    expect(tracker.heard(id, { at: now, interval: 60_000 }, now)).toEqual([]);
  }
  expect(ticks(tracker, 20_000, 30_000)).toEqual([[22_250, 'not_back']]);
});

describe('in a cluster', () => {
  const FAILOVER = 5000;
  function withPresent(...ids) {
    const tracker = new PresenceTracker([], INTERVAL, 0, FAILOVER);
    for (const each of ids) tracker.heard(each, { at: 0, interval: INTERVAL }, 0);
    return tracker;
  }

  test('a close and silence wait out the failover window, and a goodbye does not', () => {
    const tracker = withPresent('closed', 'silent', 'leaving');
    expect(tracker.closed('closed', 0)).toEqual([]);
    expect(tracker.departed('leaving', 'goodbye', 0)).toHaveLength(1);
    expect(ticks(tracker, 0, 20_000)).toEqual([
      [5250, 'connection_closed'],
      [11_250, 'silence'],
    ]);
  });

  test('a close late in a silence is named as the reason, and does not put the loss off', () => {
    const tracker = withPresent('a');
    expect(ticks(tracker, 0, 8000)).toEqual([]);
    tracker.closed('a', 8000);
    expect(ticks(tracker, 8000, 20_000)).toEqual([[11_250, 'connection_closed']]);
  });

  test('a minion that moves is neither lost nor new, and one that is adopted has time to come', () => {
    const [from, to] = [withPresent('a'), withPresent()];
    from.closed('a', 0);
    from.handOver('a', 100);
    for (const each of ['a', 'dead']) to.expect(each, 100);
    expect(to.heard('a', { at: 100, interval: 60_000 }, 110)).toEqual([]);
    expect([...ticks(from, 0, 20_000), ...ticks(to, 0, 20_000)]).toEqual([[11_250, 'not_back']]);
  });

  test.each([
    ['a rush of returns puts a loss off', 100, 10_000],
    ['a trickle does not', 1000, 5250],
  ])('%s', (_name, everyMs, lostAt) => {
    const tracker = withPresent('dead', 'busy');
    tracker.closed('dead', 0);
    const losses = [];
    for (let now = 50; now <= 10_000; now += 50) {
      if (now % everyMs === 0 && now <= 8000) {
        tracker.closed('busy', now);
        tracker.heard('busy', { at: now, interval: INTERVAL }, now);
      }
      if (now % TICK === 0 && tracker.tick(now).length > 0) losses.push(now);
    }
    expect(losses).toEqual([lostAt]);
  });
});
