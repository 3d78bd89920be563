import { join } from 'node:path';
import { loadMinionConfig, type MinionConfig, rememberMinionId } from '@muster/config';
import { minionOwnedPaths, startMinion } from '@muster/minion';
import { type Daemon, runDaemon } from '../daemon/run.ts';

const MINION: Daemon<MinionConfig> = {
  name: 'salt-minion',
  summary: 'Run the minion: it stays connected to a master and runs the jobs that it is sent.',
  load(folder, overrides, fetched) {
    const config = loadMinionConfig(folder, overrides, fetched);
    rememberMinionId(config);
    return config;
  },
  ownedPaths: minionOwnedPaths,
  start: (config, log) => startMinion({ config, log, jobProgram: join(__dirname, 'job.cjs') }),
};

export function saltMinion(argv: readonly string[]): Promise<number> {
  return runDaemon(MINION, argv);
}
