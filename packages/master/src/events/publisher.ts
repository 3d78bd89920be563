import { chmodSync, rmSync } from 'node:fs';
import { shortSocketPath } from '@muster/protocol';
import { dumpJson } from '@muster/values';
import { XPublisher } from 'zeromq';
import type { Commit } from '../store/store.ts';

/** Room for every return of a job on a large fleet. A subscriber that is further behind loses events, and can tell. */
const QUEUED_PER_SUBSCRIBER = 50_000;

export interface EventPublisher {
  publish(commit: Commit): void;
  close(): void;
}

/** The bus for any language: a local PUB socket whose messages are the tag, the data as JSON, and the cursor. */
export async function bindEventPublisher(path: string): Promise<EventPublisher> {
  // XPUB is a PUB that reports subscriptions, so that nothing is encoded while nobody listens.
  const socket = new XPublisher({ linger: 0, sendTimeout: 0, sendHighWaterMark: QUEUED_PER_SUBSCRIBER });
  const short = shortSocketPath(path);
  await socket.bind(`ipc://${short.path}`);
  chmodSync(path, 0o600);
  const prefixes = new Set<string>();
  void (async () => {
    for await (const [notice] of socket) {
      const prefix = notice?.toString('utf8', 1) ?? '';
      if (notice?.[0] === 1) prefixes.add(prefix);
      else prefixes.delete(prefix);
    }
  })();
  const send = async (commit: Commit): Promise<void> => {
    for (const { tag, data, cursor } of await commit.events())
      socket.send([tag, dumpJson(data), cursor]).catch(() => {});
  };
  let sending = Promise.resolve();
  return {
    publish(commit) {
      if (prefixes.size > 0 && commit.hasEvents) sending = sending.then(() => send(commit)).catch(() => {});
    },
    close() {
      socket.close();
      rmSync(path, { force: true });
      short.release();
    },
  };
}
