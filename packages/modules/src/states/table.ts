import type { FunctionTable } from '../function.ts';
import { tableOf } from '../table.ts';
import { aliasStates } from './alias.ts';
import { alternativesStates } from './alternatives.ts';
import { apacheStates } from './apache.ts';
import { archiveStates } from './archive.ts';
import { automationStates } from './automation.ts';
import { cmdStates } from './cmd.ts';
import { cronStates } from './cron.ts';
import { debconfStates } from './debconf.ts';
import type { State } from './define.ts';
import { environStates } from './environ.ts';
import { fileStates } from './file/table.ts';
import { gemStates } from './gem.ts';
import { gitCheckoutStates } from './git/checkouts.ts';
import { gitConfigStates } from './git/config.ts';
import { gitLatest } from './git/latest.ts';
import { grainStates } from './grains.ts';
import { groupStates } from './group.ts';
import { hostStates } from './host.ts';
import { httpStates } from './http.ts';
import { iniStates } from './ini.ts';
import { iptablesStates } from './iptables.ts';
import { kernelStates } from './kernel.ts';
import { moduleStates } from './module.ts';
import { mountStates } from './mount.ts';
import { mysqlDatabaseStates } from './mysql/databases.ts';
import { mysqlGrantStates } from './mysql/grants.ts';
import { mysqlUserStates } from './mysql/users.ts';
import { npmStates } from './npm.ts';
import { orchestrationStates } from './orchestration/salt.ts';
import { pipStates } from './pip.ts';
import { packageStates } from './pkg/table.ts';
import { postgresClusterStates } from './postgres/clusters.ts';
import { postgresDatabaseStates } from './postgres/databases.ts';
import { postgresRoleStates } from './postgres/roles.ts';
import { postgresTablespaceStates } from './postgres/tablespaces.ts';
import { regionalStates } from './regional.ts';
import { syncStates } from './saltutil.ts';
import { serviceStates } from './service.ts';
import { sshStates } from './ssh.ts';
import { testStates } from './test.ts';
import { userStates } from './user.ts';
import { virtualenvStates } from './virtualenv.ts';

/** Every built-in state function. */
export function builtinStates(): ReadonlyMap<string, State> {
  return tableOf<State>([
    ...sshStates(),
    ...packageStates(),
    ...debconfStates(),
    ...alternativesStates(),
    ...serviceStates(),
    ...groupStates(),
    ...userStates(),
    ...environStates(),
    ...gemStates(),
    ...gitCheckoutStates(),
    ...gitConfigStates(),
    gitLatest(),
    ...grainStates(),
    ...moduleStates(),
    ...npmStates(),
    ...pipStates(),
    ...virtualenvStates(),
    ...archiveStates(),
    ...cmdStates(),
    ...fileStates(),
    ...aliasStates(),
    ...apacheStates(),
    ...cronStates(),
    ...hostStates(),
    ...iptablesStates(),
    ...kernelStates(),
    ...mountStates(),
    ...regionalStates(),
    ...httpStates(),
    ...mysqlDatabaseStates(),
    ...mysqlGrantStates(),
    ...mysqlUserStates(),
    ...postgresClusterStates(),
    ...postgresDatabaseStates(),
    ...postgresRoleStates(),
    ...postgresTablespaceStates(),
    ...iniStates(),
    ...automationStates(),
    ...orchestrationStates(),
    ...syncStates(),
    ...testStates(),
  ]);
}

/** The states that go with a table of functions: the built-in ones, and the custom ones if it has any. */
export function statesBeside(functions: FunctionTable): ReadonlyMap<string, State> {
  return functions.custom?.states() ?? builtinStates();
}
