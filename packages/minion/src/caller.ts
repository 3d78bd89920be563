import { isMasterless, type Logger, type MinionConfig } from '@muster/config';
import { type CallResult, collectGrains, type FunctionTable } from '@muster/modules';
import { currentUser, type FunctionCall, nextJid } from '@muster/protocol';
import { type Dict, dict, MusterError, messageOf } from '@muster/values';
import { refreshDaemonGrains } from './daemon-socket.ts';
import { executeJob, sendable } from './jobs/execute.ts';
import type { Session } from './link/session.ts';
import { createRuntime, type MasterCaller, noMaster } from './runtime.ts';

export interface CallerOptions {
  readonly config: MinionConfig;
  readonly log: Logger;
  readonly functions: FunctionTable;
  readonly skipGrains?: boolean | undefined;
  /** Whether the master's job store and event bus get the result. Defaults to true. */
  readonly reportReturn?: boolean | undefined;
}

export interface LocalCaller {
  readonly grains: Dict;
  run(call: FunctionCall): Promise<CallResult & { jid: string }>;
  close(): Promise<void>;
}

/** Signs in now, so that a minion that cannot reach its master says so before it acts, and again if the session ends. */
async function connectToMaster(config: MinionConfig): Promise<MasterCaller & { close(): void }> {
  // ZeroMQ is loaded only when there is a master.
  const { signInAsCaller } = await import('./link/caller-session.ts');
  let session: Promise<Session> | undefined;
  const current = (): Promise<Session> => {
    if (!session) {
      const forget = (): void => {
        session = undefined;
      };
      session = signInAsCaller(config);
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
  const { config, log, functions, skipGrains, reportReturn = true } = options;
  const grains = skipGrains ? dict() : await collectGrains(config);
  const master = isMasterless(config) ? undefined : await connectToMaster(config);
  const afterGrainsRefresh = (): Promise<void> => refreshDaemonGrains(config);
  const runtime = createRuntime({
    config,
    log,
    functions,
    grains,
    pillar: dict(),
    master: master ?? noMaster,
    afterGrainsRefresh,
  });
  return {
    get grains() {
      return runtime.grains;
    },
    async run(call) {
      const user = currentUser();
      const job = { jid: nextJid(Date.now()), calls: [call], multi: false, tgt: 'salt-call', tgt_type: 'glob', user };
      const result = await executeJob(runtime, job);
      try {
        const reported = reportReturn
          ? await master?.call('job.report', { call, user, result: sendable(result) })
          : undefined;
        return { ...result, jid: reported?.jid ?? job.jid };
      } catch (error) {
        log.warn(`The master has no record of this call: ${messageOf(error)}`);
        return { ...result, jid: job.jid };
      }
    },
    close: async () => master?.close(),
  };
}
