import { join } from 'node:path';
import { startApi } from '@muster/api';
import { loadMasterConfig, type MasterConfig } from '@muster/config';
import { builtinRunners } from '@muster/master';
import { builtinTables } from '@muster/modules';
import { type Daemon, runDaemon } from '../daemon/run.ts';

const API: Daemon<MasterConfig> = {
  name: 'salt-api',
  summary: "Serve the REST API, the dashboard and metrics, as the master's file configures them.",
  load(folder, overrides, fetched) {
    const config = loadMasterConfig(folder, overrides, fetched);
    return { ...config, pidfile: config.api_pidfile, log_file: config.api_logfile };
  },
  ownedPaths: () => [],
  start: (config, log) =>
    startApi({
      config,
      log,
      dashboardFolder: join(__dirname, '../dashboard'),
      functions: () => builtinTables().functions,
      runners: () => builtinRunners(),
    }),
};

export function saltApi(argv: readonly string[]): Promise<number> {
  return runDaemon(API, argv);
}
