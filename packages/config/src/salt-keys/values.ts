// An option that Muster obeys may still be given a value that names something it lacks.

import { type Dict, isDict, isList, isTruthy, str, type Value } from '@muster/values';
import { backendName } from '../git-options.ts';
import type { Role } from '../settings.ts';
import { pillarRefusals, vaultRefusals } from './data-sources.ts';
import { extensionRefusals } from './extensions.ts';
import { pluginRefusals } from './plugins.ts';
import { REFUSED_API_KEYS, REFUSED_JOB_KEYS, type Refusal, refusalMessage } from './refused.ts';

/** By option, the names that Muster has. The packages that implement them cannot be imported from here. */
export const SUPPORTED = {
  fileserver_backend: ['roots', 'gitfs'],
  ext_pillar: ['git', 'cmd_yaml', 'cmd_json', 'file_tree', 'nodegroups', 'stack', 'vault'],
  sdb: ['env', 'vault', 'yaml'],
  decrypt_pillar: ['gpg', 'nacl'],
  external_auth: ['file', 'ldap', 'pam', 'sharedsecret'],
  beacons: ['cert_info', 'diskusage', 'inotify', 'journald', 'load', 'log', 'memusage', 'ps', 'service', 'status'],
  engines: ['script'],
  returners: ['rawfile_json', 'syslog'],
};

function lacking(key: keyof typeof SUPPORTED, step: Value, what: string, name: string): Refusal[] {
  if (SUPPORTED[key].includes(name)) return [];
  return [{ path: [key, step], message: `the ${what} ${name} is not supported, only ${SUPPORTED[key].join(', ')}` }];
}

function entriesOf(value: Value | undefined): [Value, Value][] {
  return isDict(value) ? [...value] : [];
}

function listOf(value: Value | undefined): Value[] {
  return isList(value) ? value : [];
}

/** Those of `settings` that are in `table` and switched on. */
function refusedAmong(settings: Value | undefined, table: Readonly<Record<string, string>>, at: Value[]): Refusal[] {
  return Object.entries(table)
    .filter(([key]) => isDict(settings) && isTruthy(settings.get(key) ?? null))
    .map(([key, purpose]) => ({
      path: [...at, key],
      message: refusalMessage([...at, key].map(str).join('.'), purpose),
    }));
}

/** Why a scheduled job, which may come from the pillar too, must not run. */
export function refusalOfJob(spec: Value): string | undefined {
  return refusedAmong(spec, REFUSED_JOB_KEYS, [])[0]?.message;
}

function scheduleRefusals(schedule: Value | undefined): Refusal[] {
  // `skip_function` may stand among the jobs, for all of them.
  const { skip_function = '' } = REFUSED_JOB_KEYS;
  return [
    ...refusedAmong(schedule, { skip_function }, ['schedule']),
    ...entriesOf(schedule).flatMap(([name, spec]) => refusedAmong(spec, REFUSED_JOB_KEYS, ['schedule', name])),
  ];
}

function treeRefusals(opts: Dict): Refusal[] {
  return [
    ...listOf(opts.get('fileserver_backend')).flatMap((name, index) =>
      lacking('fileserver_backend', index, 'backend', backendName(str(name))),
    ),
    ...pillarRefusals(opts, SUPPORTED.ext_pillar),
    ...entriesOf(opts.get('decrypt_pillar')).flatMap(([, renderer], index) =>
      lacking('decrypt_pillar', index, 'renderer', str(renderer ?? opts.get('decrypt_pillar_default') ?? null)),
    ),
  ];
}

function apiRefusals(opts: Dict): Refusal[] {
  const servers = ['rest_cherrypy', 'rest_tornado'];
  const second = {
    path: ['rest_tornado'],
    message: refusalMessage('rest_tornado beside rest_cherrypy', 'start a second server'),
  };
  return [
    ...entriesOf(opts.get('external_auth')).flatMap(([name]) =>
      lacking('external_auth', name, 'login method', str(name)),
    ),
    ...servers.flatMap((server) => refusedAmong(opts.get(server), REFUSED_API_KEYS, [server])),
    ...(servers.every((server) => isTruthy(opts.get(server) ?? null)) ? [second] : []),
  ];
}

function isLogAddress(logFile: Value | undefined): boolean {
  return typeof logFile === 'string' && /^(?:file|tcp|udp):\/\//.test(logFile);
}

/** `given` is what the files say, and `opts` the same after conversion and with defaults. */
export function refusedValues(role: Role, given: Dict, opts: Dict, readsTrees: boolean): Refusal[] {
  const logs = (role === 'master' ? ['log_file', 'api_logfile'] : ['log_file'])
    .filter((key) => isLogAddress(given.get(key)))
    .map((key) => ({ path: [key], message: refusalMessage(`${key} as a syslog address`, 'keep the log elsewhere') }));
  return [
    ...logs,
    ...scheduleRefusals(opts.get('schedule')),
    ...(readsTrees ? treeRefusals(opts) : []),
    ...(role === 'master' ? [...apiRefusals(opts), ...extensionRefusals(opts)] : []),
    ...vaultRefusals(opts, readsTrees),
    ...pluginRefusals(role, opts, SUPPORTED),
  ];
}
