import { type Domain, type Tables, tablesOf } from '@muster/runtime';
import { accountsDomain } from './accounts/index.ts';
import { alternativesDomain } from './alternatives/index.ts';
import { apacheDomain } from './apache/index.ts';
import { archiveDomain } from './archive/index.ts';
import { automationDomain } from './automation/index.ts';
import { cmdDomain } from './cmd/index.ts';
import { configDomain } from './config/index.ts';
import { cpDomain } from './cp/index.ts';
import { cronDomain } from './cron/index.ts';
import { dataDomain } from './data/index.ts';
import { environDomain } from './environ/index.ts';
import { eventDomain } from './event/index.ts';
import { fileDomain } from './file/index.ts';
import { gemDomain } from './gem/index.ts';
import { gitDomain } from './git/index.ts';
import { gpgDomain } from './gpg/index.ts';
import { grainsDomain } from './grains/index.ts';
import { hashutilDomain } from './hashutil/index.ts';
import { hostsDomain } from './hosts/index.ts';
import { httpDomain } from './http/index.ts';
import { iniDomain } from './ini/index.ts';
import { iptablesDomain } from './iptables/index.ts';
import { kernelDomain } from './kernel/index.ts';
import { logDomain } from './log/index.ts';
import { machineDomain } from './machine/index.ts';
import { matchDomain } from './match/index.ts';
import { mineDomain } from './mine/index.ts';
import { minionDomain } from './minion/index.ts';
import { moduleDomain } from './module/index.ts';
import { mountDomain } from './mount/index.ts';
import { mysqlDomain } from './mysql/index.ts';
import { naclDomain } from './nacl/index.ts';
import { networkDomain } from './network/index.ts';
import { npmDomain } from './npm/index.ts';
import { orchestrationDomain } from './orchestration/index.ts';
import { pillarDomain } from './pillar/index.ts';
import { pipDomain } from './pip/index.ts';
import { pkgDomain } from './pkg/index.ts';
import { postgresDomain } from './postgres/index.ts';
import { pythonDomain } from './python/index.ts';
import { regionalDomain } from './regional/index.ts';
import { saltutilDomain } from './saltutil/index.ts';
import { sdbDomain } from './sdb/index.ts';
import { serviceDomain } from './service/index.ts';
import { sshDomain } from './ssh/index.ts';
import { stateDomain } from './state/index.ts';
import { sysDomain } from './sys/index.ts';
import { templatingDomain } from './templating/index.ts';
import { testDomain } from './test/index.ts';

function builtinDomains(): Domain[] {
  return [
    accountsDomain,
    alternativesDomain,
    apacheDomain,
    archiveDomain,
    automationDomain,
    cmdDomain,
    configDomain,
    cpDomain,
    cronDomain,
    dataDomain,
    environDomain,
    eventDomain,
    fileDomain,
    gemDomain,
    gitDomain,
    gpgDomain,
    grainsDomain,
    hashutilDomain,
    hostsDomain,
    httpDomain,
    iniDomain,
    iptablesDomain,
    kernelDomain,
    logDomain,
    machineDomain,
    matchDomain,
    mineDomain,
    minionDomain,
    moduleDomain,
    mountDomain,
    mysqlDomain,
    naclDomain,
    networkDomain,
    npmDomain,
    orchestrationDomain,
    pillarDomain,
    pipDomain,
    pkgDomain,
    postgresDomain,
    regionalDomain,
    saltutilDomain,
    sdbDomain,
    serviceDomain,
    sshDomain,
    stateDomain,
    sysDomain,
    templatingDomain,
    testDomain,
    pythonDomain,
  ];
}

/** Everything that is built in, without any custom module. */
export function builtinTables(): Tables {
  return tablesOf(builtinDomains());
}
