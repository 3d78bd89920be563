import { setImmediate as nextTurn } from 'node:timers/promises';
import { type MinionConfig, minionPaths } from '@muster/config';
import {
  BACKOFF,
  type BusEvent,
  type Caller,
  callerMethods,
  commandMethods,
  connectLocal,
  isNobodyListening,
  jobReturn,
  type LocalConnection,
  method,
  type ParamsOf,
  pause,
  type ResultOf,
  retryDelay,
} from '@muster/protocol';
import { moveRequest, moveResult } from '@muster/runtime';
import { codeOf, MusterError, t } from '@muster/values';

const RESTART_PATIENCE_MS = 60_000;

/** What the daemon answers on its local socket. It passes the caller's methods on to the master. */
export const daemonSocketMethods = {
  ...callerMethods,
  refresh: method(t.record({ what: t.oneOf(['grains', 'pillar', 'automation']) }), t.any),
  // `trouble` is why the last session ended, as the log has it.
  'link.status': method(t.record({}), t.record({ master: t.string.optional(), trouble: t.string })),
  // The minion's own bus, read and written as the master's is.
  'events.read': commandMethods['events.read'],
  'events.fire': commandMethods['events.fire'],
  move: method(t.record({ id: t.string, request: moveRequest }), moveResult),
  'move.outcome': method(t.record({ id: t.string }), moveResult.optional()),
  'schedule.run': method(t.record({ name: t.string }), t.any),
  'environment.update': method(t.record({ changes: t.dict }), t.any),
  // For a job's process that cannot write its return to the journal. True once the master has stored it.
  'job.finish': method(jobReturn, t.boolean),
  // Without an id, all that wait for their turn. Gives the ids of those that now will not start.
  'job.withdraw': method(t.record({ jid: t.string.optional() }), t.list(t.string)),
  'job.isWaiting': method(t.record({ jid: t.string }), t.boolean),
};

export type DaemonCaller = Caller<typeof daemonSocketMethods>;

/** Gives callers of the daemon. One waits `patienceMs` for a daemon that is restarting. */
export type DaemonLink = (patienceMs: number) => DaemonCaller;

type Connection = LocalConnection<typeof daemonSocketMethods>;

function connectTo(config: MinionConfig): Promise<Connection> {
  return connectLocal(minionPaths(config).socket, daemonSocketMethods);
}

async function patiently(patienceMs: number, connect: () => Promise<Connection>): Promise<Connection> {
  const giveUpAt = performance.now() + patienceMs;
  for (let failures = 0; ; failures++) {
    try {
      return await connect();
    } catch (error) {
      if (!isNobodyListening(error) || performance.now() >= giveUpAt) throw error;
      await pause(retryDelay(BACKOFF.reconnect, failures));
    }
  }
}

/** Connects for each call, which suits a process that seldom calls. */
export function daemonCaller(config: MinionConfig, patienceMs: number): DaemonCaller {
  return {
    async call(name, params) {
      const connection = await patiently(patienceMs, () => connectTo(config));
      return connection.call(name, params).finally(() => connection.close());
    },
  };
}

/** All its callers share one connection. It is made at the first call, and again after the daemon has restarted. */
export function keptLink(config: MinionConfig): DaemonLink {
  let kept: Connection | undefined;
  let connecting: Promise<Connection> | undefined;
  let openCalls = 0;

  async function current(): Promise<Connection> {
    // A daemon that ended while this process was busy shows only when sockets are polled, which is between two turns.
    if (kept) await nextTurn().then(() => nextTurn());
    if (kept?.isOpen) return kept;
    connecting ??= connectTo(config).finally(() => {
      connecting = undefined;
    });
    kept = await connecting;
    return kept;
  }

  return (patienceMs) => ({
    async call(name, params) {
      const connection = await patiently(patienceMs, current);
      openCalls++;
      connection.holdProcess(true);
      try {
        return await connection.call(name, params);
      } finally {
        // A job that waits for nothing must still end.
        if (--openCalls === 0) kept?.holdProcess(false);
      }
    },
  });
}

/** Yields the events of the minion's bus from now on, also across a restart of the daemon. */
export async function* minionEvents(config: MinionConfig, tag: string): AsyncGenerator<BusEvent> {
  const first = await askDaemon(keptLink(config), 'events.read', { tag });
  if (!first) throw new MusterError('MINION_UNAVAILABLE', "The minion's daemon is not running, so it has no bus");
  const daemon = keptLink(config)(RESTART_PATIENCE_MS);
  for (let since = first.cursor; ; ) {
    const page = await daemon.call('events.read', { tag, since }).catch((error) => {
      if (codeOf(error) !== 'CONNECTION_CLOSED') throw error;
      return { events: [], cursor: since };
    });
    yield* page.events;
    since = page.cursor;
  }
}

type Methods = typeof daemonSocketMethods;

/** Gives nothing if no daemon runs. */
export async function askDaemon<Name extends keyof Methods>(
  link: DaemonLink,
  name: Name,
  params: ParamsOf<Methods[Name]>,
): Promise<ResultOf<Methods[Name]> | undefined> {
  try {
    return await link(0).call(name, params);
  } catch (error) {
    if (isNobodyListening(error)) return undefined;
    throw error;
  }
}

/** Tells the daemon, if one runs and lets us. */
export async function tellDaemon<Name extends 'refresh' | 'environment.update'>(
  link: DaemonLink,
  name: Name,
  params: ParamsOf<Methods[Name]>,
): Promise<void> {
  await askDaemon(link, name, params).catch((error) => {
    if (codeOf(error) !== 'EACCES') throw error;
  });
}
