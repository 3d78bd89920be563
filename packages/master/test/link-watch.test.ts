import { connect } from 'node:net';
import { silentLogger } from '@muster/config';
import { zmtpOpening } from '@muster/protocol';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { freePort } from '../../../test/support/fleet.ts';
import { systemClock } from '../src/clock.ts';
import { Inbox } from '../src/link/inbox.ts';
import { Listener } from '../src/link/listener.ts';
import { loadTcp } from '../src/link/tcp.ts';
import { LinkWatch } from '../src/presence/link-watch.ts';
import { beatInterval, PresenceTracker } from '../src/presence/tracker.ts';

const BASE = 2000;
const TICK = 250;
const NEVER = Number.POSITIVE_INFINITY;
const END = 100_000;

/**
 * One minion among `size`, and a model of its kernel. Gives when it is lost. `echoAt` says when a beat comes back, and
 * `hostAnswers` whether a keepalive probe does. `kernel` overrides what the kernel says of a connection.
 */
function lostAt(size, { echoAt, hostAnswers = () => true, kernel = () => ({}) }, onBeat = () => {}) {
  const interval = beatInterval(BASE, size);
  const tracker = new PresenceTracker([], BASE, 0);
  let [now, ackedAt, dataAt, beatAt, writtenBytes] = [0, 0, 0, 0, 0];
  let underWay = [];
  const link = (name) => ({
    keepAliveEvery() {},
    linkState: () => ({
      sinceAckMs: now - ackedAt,
      sinceDataMs: name === 'request' ? now - dataAt : now,
      writtenBytes,
      ackedBytes: hostAnswers(beatAt) ? writtenBytes : 0,
      isSending: false,
      roundTripMs: 0,
      ...kernel(name, now),
    }),
  });
  const watch = new LinkWatch(link('request'), link('publish'));
  tracker.heard('a', { at: 0, interval }, 0);
  for (; now < END; now += TICK) {
    for (const at of underWay.filter((each) => echoAt(each) <= now)) {
      dataAt = now;
      watch.answered(at);
      tracker.heard('a', { at, interval }, now);
    }
    underWay = underWay.filter((at) => echoAt(at) > now);
    if (now - ackedAt >= BASE && hostAnswers(now)) ackedAt = now;
    const [loss] = tracker.tick(now);
    if (loss) {
      expect(loss.reason).toBe('silence');
      return now;
    }
    const finding = watch.look(now, BASE / 1000);
    if (finding?.kind === 'transfer') tracker.moved('a', finding.movedAt);
    if (finding?.kind !== 'quiet' && now < beatAt + interval) continue;
    [beatAt, writtenBytes] = [now, writtenBytes + 1];
    if (hostAnswers(now)) ackedAt = now;
    tracker.asked('a', now);
    watch.asked(now);
    underWay.push(now);
    onBeat(now);
  }
  return NEVER;
}

const anySize = fc.integer({ min: 1, max: 30_000 });
const anyTime = fc.integer({ min: 1, max: 50_000 });
const answersUntil = (end) => (at) => (at < end ? at : NEVER);

describe('a minion in a fleet of any size', () => {
  test('is lost within seven seconds of being cut off', () => {
    const property = fc.property(anySize, anyTime, (size, cutAt) => {
      const after = lostAt(size, { echoAt: answersUntil(cutAt), hostAnswers: (at) => at < cutAt }) - cutAt;
      expect(after).toBeGreaterThan(3500);
      expect(after).toBeLessThan(7000);
    });
    fc.assert(property, { seed: 1 });
  });

  test.each([
    [2000, 7000],
    [5000, 9000],
    [9000, 13_000],
  ])('among %i is lost within %i ms of freezing, though its kernel takes every job', (size, withinMs) => {
    const takesJobs = (name) => (name === 'publish' ? { isSending: true, sinceAckMs: 0 } : {});
    const property = fc.property(anyTime, (frozenAt) => {
      expect(lostAt(size, { echoAt: answersUntil(frozenAt), kernel: takesJobs }) - frozenAt).toBeLessThan(withinMs);
    });
    fc.assert(property, { seed: 2, numRuns: 30 });
  });

  test('stays through any outage of less than four seconds', () => {
    const property = fc.property(anySize, anyTime, fc.integer({ min: 0, max: 3750 }), (size, from, ms) => {
      const hostAnswers = (at) => at < from || at >= from + ms;
      expect(lostAt(size, { echoAt: (at) => (hostAnswers(at) ? at : from + ms), hostAnswers })).toBe(NEVER);
    });
    fc.assert(property, { seed: 3 });
  });

  test('stays if no keepalive probe is ever answered, and is sent no early beat if all are', () => {
    expect(lostAt(9000, { echoAt: (at) => at, hostAnswers: () => false })).toBe(NEVER);
    const beats = [];
    lostAt(10_000, { echoAt: (at) => at }, (at) => beats.push(at));
    expect(beats.slice(0, 3)).toEqual([8000, 16_000, 24_000]);
  });
});

describe('behind a large transfer on a slow link', () => {
  const flowing = { isSending: true, sinceAckMs: 100, ackedBytes: 0 };
  const transfers = [
    ['a job', (name) => (name === 'publish' ? flowing : {})],
    ['a file', (name) => (name === 'request' ? flowing : { ackedBytes: 0 })],
    ['a return', (name) => (name === 'request' ? { sinceDataMs: 100 } : {})],
  ];

  test.each(transfers)('%s may hold an echo up, until the minion gives its session up itself', (_what, kernel) => {
    expect(lostAt(10_000, { echoAt: (at) => at + 12_000, kernel })).toBe(NEVER);
    expect(lostAt(10_000, { echoAt: () => NEVER, kernel })).toBe(24_250);
    expect(lostAt(10, { echoAt: () => NEVER, kernel })).toBe(6250);
  });

  test('a full receive window is no transfer', () => {
    const kernel = () => ({ isSending: false, sinceAckMs: 0, ackedBytes: 0 });
    expect(lostAt(10_000, { echoAt: () => NEVER, kernel })).toBe(12_250);
  });
});

test('the kernel reports the bytes that a real peer has taken, and goes on probing an idle one', async () => {
  const [inbox, tcp, port] = [new Inbox(systemClock), await loadTcp(), await freePort()];
  const peers = [];
  const listener = new Listener({
    ...{ socketType: 'PUB', ipv6: false, inbox, tcp, clock: systemClock, log: silentLogger },
    maxStrangers: () => 10,
    onConnection: (peer) => peers.push(peer),
  });
  onTestFinished(() => listener.close());
  await listener.bind('127.0.0.1', port);
  listener.serve();
  // All but the first are taken from the backlog by hand.
  const clients = [1, 2, 3].map(() => connect(port, '127.0.0.1').on('error', () => {}));
  onTestFinished(() => clients.forEach((client) => void client.destroy()));
  await expect.poll(() => peers).toHaveLength(3);
  const { length } = zmtpOpening('PUB');
  for (const peer of peers) {
    await expect.poll(() => peer.linkState()).toMatchObject({ writtenBytes: length, ackedBytes: length });
    expect(peer.linkState().roundTripMs).toBeGreaterThan(0);
    peer.keepAliveEvery(1);
  }
  // No data passes from here on, so only a probe can bring a newer acknowledgement.
  const ackedAt = ({ sinceDataMs, sinceAckMs }) => sinceDataMs - sinceAckMs;
  for (const peer of peers) await expect.poll(() => ackedAt(peer.linkState())).toBeGreaterThan(1500);
  // With the listener's own interval, the second probe would have come after eleven seconds.
  expect(ackedAt(peers[0].linkState())).toBeLessThan(10_000);
  peers[0].close();
  expect(peers[0].linkState()).toBeUndefined();
});

test('the inbox reads in the order of arrival, lets timers run in between, and knows how far it is behind', async () => {
  let now = 0;
  const inbox = new Inbox({ steady: () => now });
  const read = [];
  const readers = Array.from({ length: 5 }, (_, index) => ({
    read() {
      read.push(index);
      now += 6;
    },
  }));
  for (const reader of [...readers, readers[0]]) inbox.add(reader);
  await new Promise(setImmediate);
  expect([read, inbox.lagMs]).toEqual([[0, 1], 12]);
  await expect.poll(() => read).toEqual([0, 1, 2, 3, 4]);
  expect(inbox.lagMs).toBe(0);
});
