import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { Router, XPublisher } from 'zeromq';
import { signalChild } from '../../test/support/signals.ts';
import { medianOf, seconds } from './measure.ts';
import { NAME_BYTES, nameOf, open, seal } from './raw-seal.ts';

/** About the size of a ping. */
const JOB_BYTES = 128;
const PEERS_PER_PROCESS = 2500;
const OPTIONS = { linger: 0, backlog: 4096, sendHighWaterMark: 0, receiveHighWaterMark: 0, receiveTimeout: 60_000 };

/** The floor: the median seconds in which stock sockets take a sealed message to each peer and a sealed answer back. */
export async function rawRoundTrip(size: number, rounds: number): Promise<number> {
  const publisher = new XPublisher(OPTIONS);
  const router = new Router(OPTIONS);
  await Promise.all([publisher.bind('tcp://127.0.0.1:*'), router.bind('tcp://127.0.0.1:*')]);
  const ports = [publisher, router].map(({ lastEndpoint }) => lastEndpoint?.split(':').at(-1) ?? '');
  const program = fileURLToPath(new URL('raw-peers.ts', import.meta.url));
  const children = Array.from({ length: Math.ceil(size / PEERS_PER_PROCESS) }, (_, index) => {
    const first = index * PEERS_PER_PROCESS;
    return fork(program, [...ports, String(first), String(Math.min(PEERS_PER_PROCESS, size - first))]);
  });
  const exits = children.map((child) => once(child, 'exit'));
  const names = Array.from({ length: size }, (_, index) => nameOf(index));
  const job = randomBytes(JOB_BYTES);
  let counter = 0;
  async function roundTrip(): Promise<void> {
    for (const name of names) await publisher.send(Buffer.concat([name, seal(name, counter, job)]));
    for (let answers = 0; answers < size; answers++) {
      const [, frame = Buffer.alloc(0)] = await router.receive();
      assert(open(frame.subarray(0, NAME_BYTES), counter + 1, frame.subarray(NAME_BYTES)).equals(job));
    }
    counter += 2;
  }
  try {
    for (let subscribed = 0; subscribed < size; subscribed++) await publisher.receive();
    return await medianOf(rounds, () => seconds(roundTrip));
  } finally {
    publisher.close();
    router.close();
    for (const child of children) signalChild(child, 'SIGKILL');
    await Promise.all(exits);
  }
}
