import { isMasterless, type Logger, type MinionConfig, withOptions } from '@muster/config';
import { grainsFor, hostOfRuntime, sendToReturners } from '@muster/custom';
import { currentCause, currentUser, type FunctionCall, nextJid, type ReturnerChoice } from '@muster/protocol';
import type { CallResult, Tables } from '@muster/runtime';
import { type Dict, dict, MusterError, messageOf, type Value } from '@muster/values';
import { daemonCaller, tellDaemon } from './daemon-socket.ts';
import { executeJob, LOCAL_CALL, returnOf, withholdArguments } from './jobs/execute.ts';
import type { Session } from './link/session.ts';
import { treesFor } from './local-trees.ts';
import { createRuntime, noMaster } from './runtime.ts';
import type { MasterCaller } from './trees.ts';

export interface CallerOptions {
  readonly config: MinionConfig;
  readonly log: Logger;
  readonly tables: Tables;
  /** Stands in for the connection to a master. */
  readonly master?: MasterCaller | undefined;
  readonly skipGrains?: boolean | undefined;
  /** Whether the master's job store and event bus get the result. Defaults to true. */
  readonly reportReturn?: boolean | undefined;
  /** Stays with each call in the master's job store. */
  readonly metadata?: Dict | undefined;
  /** Hears of each state as it finishes. */
  readonly onProgress?: ((state: Dict, total: number) => void) | undefined;
}

export interface LocalCaller {
  readonly grains: Dict;
  /** `secrets` are texts in the call that its schema does not mark. */
  run(call: FunctionCall, secrets?: string[]): Promise<CallResult & { jid: string }>;
  /** Gives a result of `run` to returners, and lists those that failed. The log says why. */
  sendToReturners(call: FunctionCall, result: CallResult & { jid: string }, chosen: ReturnerChoice): Promise<string[]>;
  /** A return of `run` as others may see it. */
  shared(value: Value): Value;
  close(): Promise<void>;
}

/** Signs in now, so that a minion that cannot reach its master says so before it acts, and again if the session ends. */
async function connectToMaster(config: MinionConfig, grains: Dict): Promise<MasterCaller & { close(): void }> {
  // ZeroMQ is loaded only when there is a master.
  const { signInAsCaller } = await import('./link/caller-session.ts');
  let session: Promise<Session> | undefined;
  const current = (): Promise<Session> => {
    if (!session) {
      const forget = (): void => {
        session = undefined;
      };
      session = signInAsCaller(config, grains);
      session.then(({ ended }) => ended).then(forget, forget);
    }
    return session;
  };
  await current();
  return {
    call: async (name, params) => ((await current()).rpc as MasterCaller).call(name, params),
    close: () =>
      void session?.then(
        (open) => open.end(new MusterError('STOPPED', 'The call is over')),
        () => {},
      ),
  };
}

/** A minion inside `salt-call`. */
export async function openCaller(options: CallerOptions): Promise<LocalCaller> {
  const { log, tables, skipGrains, onProgress, metadata, reportReturn = true } = options;
  // Templates read `__cli` to tell a call from a job.
  const config = withOptions(options.config, dict({ __cli: 'salt-call' }));
  const grains = skipGrains ? dict() : await grainsFor(config, log);
  const session = options.master || isMasterless(config) ? undefined : await connectToMaster(config, grains);
  const parts = { config, log, tables, master: options.master ?? session ?? noMaster };
  const afterRefresh = (what: 'grains' | 'pillar'): Promise<void> =>
    tellDaemon(() => daemonCaller(config, 0), 'refresh', { what });
  const runtime = createRuntime({ ...parts, grains, trees: treesFor(parts), afterRefresh, onProgress });
  await runtime.loadPillar();
  return {
    get grains() {
      return runtime.grains;
    },
    async run(call, secrets) {
      const user = currentUser();
      const jid = nextJid(Date.now());
      const job = { jid, calls: [call], multi: false, tgt: 'salt-call', tgt_type: LOCAL_CALL, user, secrets };
      withholdArguments(runtime, job);
      const { stateRuns, ...result } = await executeJob(runtime, job);
      runtime.services.files.finish();
      tables.release(runtime);
      if (!session || !reportReturn) return { ...result, jid };
      try {
        const report = {
          call,
          user,
          metadata,
          cause: currentCause(),
          secrets: runtime.services.secrets.foundIn([call.arg, metadata ?? null]),
          ...returnOf(jid, { ...result, stateRuns }, runtime.services.secrets),
        };
        return { ...result, ...(await session.call('job.report', report)) };
      } catch (error) {
        log.warn(`The master has no record of this call: ${messageOf(error)}`);
        return { ...result, jid };
      }
    },
    sendToReturners(call, { jid, ...result }, chosen) {
      const { secrets } = runtime.services;
      const job = {
        jid,
        calls: [call],
        multi: false,
        user: currentUser(),
        metadata: options.metadata,
        secrets: secrets.foundIn(call.arg),
      };
      return sendToReturners(hostOfRuntime(runtime), config.id, { ...job, ...chosen }, returnOf(jid, result, secrets));
    },
    shared: (value) => runtime.services.secrets.shared(value),
    close: async () => session?.close(),
  };
}
