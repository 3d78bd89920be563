import type { FunctionContext } from './context.ts';
import type { FunctionTable } from './function.ts';
import { alternativesFunctions } from './functions/alternatives.ts';
import { apacheFunctions } from './functions/apache.ts';
import { archiveFunctions } from './functions/archive.ts';
import { beaconFunctions } from './functions/beacons.ts';
import { chrootFunctions } from './functions/cmd/chroot.ts';
import { executableFinders } from './functions/cmd/find.ts';
import { commandRunners } from './functions/cmd/run.ts';
import { scriptRunners } from './functions/cmd/script.ts';
import { cpFunctions } from './functions/cp.ts';
import { cacheFunctions } from './functions/cp-cache.ts';
import { pushFunctions } from './functions/cp-push.ts';
import { fileServerFunctions } from './functions/cp-server.ts';
import { cronFunctions } from './functions/cron.ts';
import { dataFunctions } from './functions/data.ts';
import { debconfFunctions } from './functions/debconf.ts';
import { defaultsFunctions } from './functions/defaults.ts';
import { environFunctions } from './functions/environ.ts';
import { eventFunctions } from './functions/event.ts';
import { fileFunctions } from './functions/file/table.ts';
import { gemFunctions } from './functions/gem.ts';
import { gitFunctions } from './functions/git/table.ts';
import { grainWriters } from './functions/grains/write.ts';
import { groupFunctions } from './functions/group.ts';
import { hashutilFunctions } from './functions/hashutil.ts';
import { aliasFunctions, hostsFunctions } from './functions/hosts.ts';
import { httpFunctions } from './functions/http.ts';
import { iniFunctions } from './functions/ini.ts';
import { iptablesFunctions } from './functions/iptables.ts';
import { jinjaFunctions } from './functions/jinja.ts';
import { kernelFunctions } from './functions/kernel.ts';
import { logFunctions } from './functions/log.ts';
import { diskFunctions } from './functions/machine/disk.ts';
import { psFunctions } from './functions/machine/ps.ts';
import { statusFunctions } from './functions/machine/status.ts';
import { systemFunctions } from './functions/machine/system.ts';
import { matchFunctions } from './functions/match.ts';
import { mineFunctions } from './functions/mine.ts';
import { minionFunctions } from './functions/minion.ts';
import { mountFunctions } from './functions/mount.ts';
import { mysqlFunctions } from './functions/mysql.ts';
import { addressFunctions } from './functions/network/addresses.ts';
import { dnsFunctions } from './functions/network/dns.ts';
import { reachFunctions } from './functions/network/reach.ts';
import { npmFunctions } from './functions/npm.ts';
import { freshPillarFunctions } from './functions/pillar-fresh.ts';
import { pipFunctions } from './functions/pip.ts';
import { packageReaders } from './functions/pkg/read.ts';
import { repositoryFunctions } from './functions/pkg/repositories.ts';
import { packageWriters } from './functions/pkg/write.ts';
import { postgresFunctions } from './functions/postgres.ts';
import { regionalFunctions } from './functions/regional.ts';
import { saltutilActions } from './functions/saltutil/actions.ts';
import { masterCallers } from './functions/saltutil/master.ts';
import { syncFunctions } from './functions/saltutil/sync.ts';
import { scheduleFunctions } from './functions/schedule.ts';
import { sdbCallables, sdbOf } from './functions/sdb.ts';
import { serviceFunctions } from './functions/service.ts';
import { shadowFunctions } from './functions/shadow.ts';
import { slsutilFunctions } from './functions/slsutil.ts';
import { sshFunctions } from './functions/ssh.ts';
import { stateRunners } from './functions/state/apply.ts';
import { stateControls } from './functions/state/control.ts';
import { stateRequests } from './functions/state/requests.ts';
import { stateViewers } from './functions/state/show.ts';
import { sysFunctions } from './functions/sys.ts';
import { testExercises } from './functions/test/exercises.ts';
import { versionFunctions } from './functions/test/versions.ts';
import { userFunctions } from './functions/user.ts';
import { virtualenvFunctions } from './functions/virtualenv.ts';
import { naclCallables } from './nacl/callables.ts';
import { quickFunctions } from './quick.ts';
import { tableOf } from './table.ts';

/** Every built-in execution function. */
export function builtinFunctions(): FunctionTable {
  return tableOf([
    ...quickFunctions().values(),
    ...repositoryFunctions(),
    ...sshFunctions(),
    ...debconfFunctions(),
    ...alternativesFunctions(),
    ...serviceFunctions(),
    ...packageWriters(),
    ...packageReaders(),
    ...shadowFunctions(),
    ...groupFunctions(),
    ...userFunctions(),
    ...archiveFunctions(),
    ...chrootFunctions(),
    ...commandRunners(),
    ...cpFunctions(),
    ...dataFunctions(),
    ...pushFunctions(),
    ...defaultsFunctions(),
    ...jinjaFunctions(),
    ...stateRequests(),
    ...fileFunctions(),
    ...fileServerFunctions(),
    ...cacheFunctions(),
    ...freshPillarFunctions(),
    ...logFunctions(),
    ...matchFunctions(),
    ...naclCallables<FunctionContext>(({ services }) => services.secrets),
    ...sdbCallables<FunctionContext>(sdbOf),
    ...slsutilFunctions(),
    ...eventFunctions(),
    ...executableFinders(),
    ...grainWriters(),
    ...hashutilFunctions(),
    ...iniFunctions(),
    ...saltutilActions(),
    ...scriptRunners(),
    ...stateControls(),
    ...stateRunners(),
    ...stateViewers(),
    ...syncFunctions(),
    ...sysFunctions(),
    ...environFunctions(),
    ...gemFunctions(),
    ...gitFunctions(),
    ...npmFunctions(),
    ...pipFunctions(),
    ...virtualenvFunctions(),
    ...apacheFunctions(),
    ...cronFunctions(),
    ...hostsFunctions(),
    ...aliasFunctions(),
    ...iptablesFunctions(),
    ...kernelFunctions(),
    ...mountFunctions(),
    ...regionalFunctions(),
    ...httpFunctions(),
    ...minionFunctions(),
    ...mysqlFunctions(),
    ...postgresFunctions(),
    ...diskFunctions(),
    ...statusFunctions(),
    ...psFunctions(),
    ...systemFunctions(),
    ...addressFunctions(),
    ...reachFunctions(),
    ...dnsFunctions(),
    ...beaconFunctions(),
    ...mineFunctions(),
    ...scheduleFunctions(),
    ...masterCallers(),
    ...testExercises(),
    ...versionFunctions(),
  ]);
}
