import { type Logger, loadMinionConfig, type MinionConfig, minionPaths } from '@muster/config';
import { collectGrains, type FunctionTable, type MinionRuntime } from '@muster/modules';
import type { Caller, callerMethods } from '@muster/protocol';
import { type Dict, MusterError } from '@muster/values';
import { summaryOf } from './jobs/execute.ts';
import { Journal } from './jobs/journal.ts';
import { fingerprintOf } from './keys.ts';

export type MasterCaller = Caller<typeof callerMethods>;

export interface RuntimeParts {
  readonly config: MinionConfig;
  readonly log: Logger;
  readonly functions: FunctionTable;
  readonly grains: Dict;
  readonly pillar: Dict;
  readonly master: MasterCaller;
  /** Passes the news on: the daemon to the master, and any other process to the daemon. */
  afterGrainsRefresh(grains: Dict): Promise<void>;
}

export const noMaster: MasterCaller = {
  call: () => Promise.reject(new MusterError('NO_MASTER', 'This needs a master, and the minion runs without one')),
};

/** What functions see of a minion. The daemon, a job's process and `salt-call` differ only in the parts. */
export function createRuntime(parts: RuntimeParts): MinionRuntime {
  const { config, log, functions, pillar, master } = parts;
  const journal = new Journal(minionPaths(config).journalDir);
  let { grains } = parts;
  return {
    config,
    log,
    functions,
    pillar,
    get grains() {
      return grains;
    },
    services: {
      async sendEvent(tag, data) {
        await master.call('event.send', { tag, data });
      },
      runningJobs: async () =>
        journal.running().flatMap((job) => (job.pid === process.pid ? [] : [{ ...summaryOf(job), pid: job.pid }])),
      async refreshGrains() {
        // As in Salt, grains are the one option that is read from the configuration again.
        grains = await collectGrains({ ...config, grains: loadMinionConfig(config.config_dir).grains });
        await parts.afterGrainsRefresh(grains);
      },
      fingerprint: (whose, hash) => fingerprintOf(config, whose, hash),
    },
  };
}
