import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { eventTag, formatStamp, isMinionId, jobId, mayMinionSend, nextJid, tags } from '../src/index.ts';

describe('job ids', () => {
  const NOW = Date.UTC(2024, 1, 29, 23, 59, 58, 7);

  test('spell the time in UTC', () => {
    expect(nextJid(NOW)).toBe('20240229235958007000');
    expect(formatStamp(NOW * 1000 + 1)).toBe('2024-02-29T23:59:58.007001');
  });

  test('count on while the clock is behind, and follow it again once it is ahead', () => {
    expect(nextJid(NOW - 3_600_000, '20240229235958007000')).toBe('20240229235958007001');
    expect(nextJid(0, '20241231235959999999')).toBe('20250101000000000000');
    expect(nextJid(NOW + 1, '20240229235958007001')).toBe('20240229235958008000');
  });

  test('only ever grow, whatever the clock does', () => {
    const reading = fc.oneof(
      fc.constant(NOW),
      fc.double({ min: NOW - 2, max: NOW + 2, noNaN: true }),
      fc.integer({ min: -1000, max: Date.UTC(2200, 0) }),
    );
    const property = fc.property(fc.array(reading, { maxLength: 40, size: 'max' }), (readings) => {
      let previous = nextJid(NOW);
      for (const now of readings) {
        const jid = jobId.read(nextJid(now, previous));
        expect(jid > previous).toBe(true);
        previous = jid;
      }
    });
    fc.assert(property, { seed: 4505, numRuns: 300 });
  });

  test('still grow after a clock that was centuries ahead', () => {
    const jid = nextJid(Date.UTC(2300, 0));
    expect([jid, nextJid(NOW, jid)]).toEqual(['23000101000000000000', '23000101000000000001']);
  });

  test.each(['', '2024', '../20240229235958007', '20240229235958007000\n'])('%j is not one', (text) => {
    expect(() => jobId.read(text)).toThrow('20 digits');
  });
});

describe('the minion web1', () => {
  const jid = '20240229235958007000';

  test.each([
    tags.auth,
    tags.key,
    tags.presenceChange,
    tags.presenceList,
    tags.legacyMinionStart,
    tags.minionStart('web1'),
    tags.jobNew(jid),
    tags.jobReturn(jid, 'web1'),
    tags.runnerNew(jid),
    tags.runnerReturn(jid),
    tags.presenceReason('web1', 'lost'),
    tags.duplicateMinion('web1'),
    jid,
    'salt/wheel/1/ret',
    'salt/minion/web10/custom',
    'salt/minion//web1',
    'salt/beacon/db1/load/',
  ])('may not send %s', (tag) => {
    expect(mayMinionSend('web1', tag)).toBe(false);
  });

  test.each(['app/deployed', 'salt/minion/web1/custom', 'salt/beacon/web1/load/', 'salt/keys', 'my/salt/auth', '123'])(
    'may send %s',
    (tag) => {
      expect(mayMinionSend('web1', tag)).toBe(true);
    },
  );
});

test('a minion id is safe as a file name and on a terminal', () => {
  const fit = ['web1.example.com', 'büro 1', '...', 'x'.repeat(255)];
  const unfit = ['', '.', '..', 'a/b', 'a\\b', 'a\n', 'a\0', '\x1b[2J', '\x9b', 'é'.repeat(128)];
  expect([...fit, ...unfit].filter(isMinionId)).toEqual(fit);
});

test('an event tag is bounded and has no control characters', () => {
  expect(eventTag.read('x'.repeat(1024))).toHaveLength(1024);
  for (const tag of ['', 'x'.repeat(1025), 'salt/auth\n']) expect(() => eventTag.read(tag)).toThrow('an event tag');
});
