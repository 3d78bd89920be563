import { type MinionConfig, minionPaths } from '@muster/config';
import {
  BACKOFF,
  type Caller,
  callerMethods,
  connectLocal,
  isNobodyListening,
  jobReturn,
  method,
  type ParamsOf,
  pause,
  type ResultOf,
  retryDelay,
} from '@muster/protocol';
import { moveRequest, moveResult } from '@muster/runtime';
import { codeOf, t } from '@muster/values';

/** What the daemon answers on its local socket. It passes the caller's methods on to the master. */
export const daemonSocketMethods = {
  ...callerMethods,
  refresh: method(t.record({ what: t.oneOf(['grains', 'pillar', 'automation']) }), t.any),
  // `trouble` is why the last session ended, as the log has it.
  'link.status': method(t.record({}), t.record({ master: t.string.optional(), trouble: t.string })),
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

/** Connects for each call, since the daemon may restart while a job runs. It waits `patienceMs` for one that has. */
export function daemonCaller(config: MinionConfig, patienceMs: number): DaemonCaller {
  async function open() {
    const giveUpAt = performance.now() + patienceMs;
    for (let failures = 0; ; failures++) {
      try {
        return await connectLocal(minionPaths(config).socket, daemonSocketMethods);
      } catch (error) {
        if (!isNobodyListening(error) || performance.now() >= giveUpAt) throw error;
        await pause(retryDelay(BACKOFF.reconnect, failures));
      }
    }
  }
  return {
    async call(name, params) {
      const connection = await open();
      return connection.call(name, params).finally(() => connection.close());
    },
  };
}

type Methods = typeof daemonSocketMethods;

/** Gives nothing if no daemon runs. */
export async function askDaemon<Name extends keyof Methods>(
  config: MinionConfig,
  name: Name,
  params: ParamsOf<Methods[Name]>,
): Promise<ResultOf<Methods[Name]> | undefined> {
  try {
    return await daemonCaller(config, 0).call(name, params);
  } catch (error) {
    if (isNobodyListening(error)) return undefined;
    throw error;
  }
}

/** Tells the daemon, if one runs and lets us. */
export async function tellDaemon<Name extends 'refresh' | 'environment.update'>(
  config: MinionConfig,
  name: Name,
  params: ParamsOf<Methods[Name]>,
): Promise<void> {
  await askDaemon(config, name, params).catch((error) => {
    if (codeOf(error) !== 'EACCES') throw error;
  });
}
