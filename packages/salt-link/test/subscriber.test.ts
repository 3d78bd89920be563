import { silentLogger } from '@muster/config';
import { expect, test } from 'vitest';
import { Subscriber } from '../src/subscriber.ts';

const JOB_BYTES = 16 * 1024 * 1024;

/** Sends 320 MiB of jobs. Sealing them is left out, since only their size matters. */
function flood({ answersProbes }) {
  const warnings = [];
  const connection = { isOpen: true, write() {}, close: () => Object.assign(connection, { isOpen: false }) };
  const sealed = Buffer.alloc(JOB_BYTES);
  const probes = new Map();
  const subscriber = new Subscriber(connection, false, {
    host: { clock: { steady: () => 0 }, log: { ...silentLogger, warn: (_about, why) => warnings.push(why) } },
    box: { seal: ({ fun }) => (fun === 'large' ? sealed : Buffer.alloc(0)) },
    queue: { add: (work) => work() },
    probes,
    nextSerial: () => 1,
  });
  for (let count = 0; count < 20; count++) {
    subscriber.send({ fun: 'large' }, 'a');
    if (answersProbes) for (const { sentBytes } of probes.values()) subscriber.noteRead(sentBytes);
  }
  return { isOpen: connection.isOpen, warnings };
}

test('a Salt minion is closed once too much is sent that it has not shown to have read', () => {
  expect(flood({ answersProbes: true })).toEqual({ isOpen: true, warnings: [] });
  expect(flood({ answersProbes: false })).toEqual({ isOpen: false, warnings: [expect.stringContaining('unread')] });
});
