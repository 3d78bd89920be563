import fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Intake } from '../src/link/intake.ts';

const LIMITS = { sharedBytes: 20, stepBytes: 1, lanes: 3, laneBytes: 100, tickMs: 1000, idleTicks: 5 };

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** `send` delivers a byte at a time for as long as there is room. */
function message(intake, id, size) {
  const sending = { arrived: 0, isWaiting: false, isClosed: false };
  const room = intake.open({
    id,
    resume: () => Object.assign(sending, { isWaiting: false }),
    onIdle() {
      sending.isClosed = true;
      intake.release(room);
    },
  });
  return Object.assign(sending, {
    send(bytes = size) {
      for (let left = bytes; left > 0 && !sending.isWaiting && sending.arrived < size; left--) {
        if (intake.allows(room, sending.arrived)) sending.arrived++;
        else sending.isWaiting = true;
      }
      if (sending.arrived === size) intake.release(room);
      return sending;
    },
    held: () => (sending.arrived < size ? sending.arrived : 0),
  });
}

test('messages of any sizes all arrive, and together hold the shared room and one message', () => {
  const sent = fc.record({
    id: fc.constantFrom('a', 'b', 'c'),
    size: fc.integer({ min: 1, max: 50 }),
    pace: fc.nat(9),
  });
  const property = fc.property(fc.array(sent, { maxLength: 30, size: 'max' }), (all) => {
    const intake = new Intake(LIMITS);
    const messages = all.map(({ id, size }) => message(intake, id, size));
    for (let round = 0; round < 1500 && messages.some(({ arrived }, index) => arrived < all[index].size); round++) {
      for (const [index, each] of messages.entries()) each.send(1 + all[index].pace);
      expect(messages.reduce((sum, each) => sum + each.held(), 0)).toBeLessThanOrEqual(LIMITS.sharedBytes + 50);
    }
    expect(messages.map(({ arrived }) => arrived)).toEqual(all.map(({ size }) => size));
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});

test('a slow minion holds others up for one tick, however many messages it begins', () => {
  const intake = new Intake(LIMITS);
  const slow = [30, 30, 30].map((bytes) => message(intake, 'slow', 1000).send(bytes));
  const quick = message(intake, 'quick', 40).send();
  expect(quick.arrived).toBe(0);
  vi.advanceTimersByTime(LIMITS.tickMs);
  expect(quick.send().arrived).toBe(40);
  expect(slow.map(({ arrived }) => arrived)).toEqual([30, 0, 0]);
});

test('one that stops in the middle is closed, but only while others wait', () => {
  const intake = new Intake(LIMITS);
  const frozen = message(intake, 'frozen', 1000).send(100);
  vi.advanceTimersByTime(100 * LIMITS.tickMs);
  expect(frozen.isClosed).toBe(false);
  const next = message(intake, 'next', 40).send();
  vi.advanceTimersByTime((LIMITS.idleTicks + 1) * LIMITS.tickMs);
  expect([frozen.isClosed, next.isClosed, next.send().arrived]).toEqual([true, false, 40]);
});
