import { join } from 'node:path';
import { loadMasterConfig, type MasterConfig } from '@muster/config';
import { masterOwnedPaths, startMaster } from '@muster/master';
import { type Daemon, runDaemon } from '../daemon/run.ts';

const MASTER: Daemon<MasterConfig> = {
  name: 'salt-master',
  summary: 'Run the master: it holds keys, sends jobs, stores returns and tracks which minions are present.',
  load: loadMasterConfig,
  ownedPaths: masterOwnedPaths,
  start: (config, log) => startMaster({ config, log, workerProgram: join(__dirname, 'worker.cjs') }),
};

export function saltMaster(argv: readonly string[]): Promise<number> {
  return runDaemon(MASTER, argv);
}
