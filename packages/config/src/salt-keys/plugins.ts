// A name that Muster lacks may be a custom module's, which only a running daemon can sync. So the start is stopped just
// for the modules that come with Salt, and only while no custom one stands in. The daemon reports any other that it
// cannot find.
import { join } from 'node:path';
import { type Dict, isDict, isList, str, type Value } from '@muster/values';
import { MOVE_NUMBER } from '../move-record.ts';
import { engineEntries, type PluginKind, pluginFiles, pluginFilesIn, returnersIn } from '../plugins.ts';
import type { Role } from '../settings.ts';
import type { Refusal } from './refused.ts';

/** What Salt 3006 or 3008 has. */
const SALTS_OWN: Readonly<Record<PluginKind, string>> = {
  beacons: `adb aix_account avahi_announce bonjour_announce btmp cert_info diskusage glxinfo haproxy inotify journald
    junos_rre_keys load log memusage napalm network_info network_settings pkg proxy_example ps salt_monitor salt_proxy
    sensehat service sh imgadm vmadm status swapusage telegram_bot_msg twilio_txt_msg watchdog wtmp`,
  engines: `docker_events fluent http_logstash ircbot junos_syslog libvirt_events logentries logstash napalm_syslog
    reactor redis script slack slack_bolt sqs_events stalekey test thorium webhook`,
  returners: `appoptics carbon cassandra cassandra_cql couchbase couchdb django elasticsearch etcd highstate influxdb
    kafka librato local local_cache mattermost memcache mongo multi_returner mysql nagios_nrdp odbc pgjsonb postgres
    postgres_local_cache pushover rawfile_json redis salt_cache sentry slack slack_webhook sms smtp splunk sqlite3
    syslog telegram xmpp zabbix`,
};

/** A place in a configuration or a pillar that names a plug-in. */
export interface PluginUse {
  readonly kind: PluginKind;
  readonly name: string;
  readonly path: readonly Value[];
}

const entriesOf = (value: Value | undefined): [Value, Value][] => (isDict(value) ? [...value] : []);

function returnerUses(given: Value | undefined, path: Value[]): PluginUse[] {
  const isReadable = [given].flat().every((each) => typeof each === 'string');
  return isReadable ? returnersIn(given).map((name) => ({ kind: 'returners', name, path })) : [];
}

/** Those of `schedule` and `beacons`, which a pillar may have too. */
export function automationUses(holder: Dict): PluginUse[] {
  const beacons = entriesOf(holder.get('beacons')).flatMap(([name, given]): PluginUse[] => {
    const settings = new Map([given].flat().flatMap(entriesOf));
    if (name === 'enabled' || settings.get('enabled') === false) return [];
    return [{ kind: 'beacons', name: str(settings.get('beacon_module') ?? name), path: ['beacons', name] }];
  });
  const jobs = entriesOf(holder.get('schedule')).flatMap(([name, spec]) =>
    isDict(spec) ? returnerUses(spec.get('returner'), ['schedule', name, 'returner']) : [],
  );
  return [...beacons, ...jobs, ...returnerUses(holder.get('schedule_returner'), ['schedule_returner'])];
}

/** Salt adds this engine by itself for the setting `reactor`, and an entry for it only tunes its threads. */
export function isBuiltIntoMaster(engine: string): boolean {
  return engine === 'reactor';
}

export function pluginUses(role: Role, opts: Dict): PluginUse[] {
  const given = opts.get('engines');
  const engines = (isList(given) ? given : [given ?? new Map()]).flatMap((item, index) =>
    engineEntries([item]).map(
      ({ name, module }): PluginUse => ({
        kind: 'engines',
        name: module,
        path: ['engines', isList(given) ? index : name],
      }),
    ),
  );
  const option = role === 'master' ? 'event_return' : 'return';
  const uses = [...automationUses(opts), ...engines, ...returnerUses(opts.get(option), [option])];
  if (role === 'minion') return uses;
  return uses.filter(({ kind, name }) => kind !== 'beacons' && !(kind === 'engines' && isBuiltIntoMaster(name)));
}

function comesWithSalt(kind: PluginKind, name: string): boolean {
  return SALTS_OWN[kind].split(/\s+/).includes(name);
}

export function pluginRefusals(role: Role, opts: Dict, supported: Readonly<Record<PluginKind, string[]>>): Refusal[] {
  const move = opts.get(MOVE_NUMBER);
  const synced = join(str(opts.get('cachedir') ?? ''), `muster/extmods${move ? `-${str(move)}` : ''}`);
  return pluginUses(role, opts).flatMap(({ kind, name, path }) => {
    if (supported[kind].includes(name) || !comesWithSalt(kind, name)) return [];
    if (kind === 'returners' && opts.get('salt_python')) return [];
    const custom = [...pluginFiles(opts, kind), ...pluginFilesIn(join(synced, kind))];
    // Salt's files often have a longer name than their module, as in `slack_returner.py`.
    if (custom.some((file) => file.name === name || file.name.startsWith(`${name}_`))) return [];
    const message = `${path[0] === 'beacons' ? '' : `${str(path[0] ?? null)}: `}the ${kind.slice(0, -1)} ${name} is not supported, only ${supported[kind].join(', ')} and custom ones. Sync one of this name before you set this${kind === 'returners' ? ", or borrow Salt's with salt_python" : ''}`;
    return [{ path, message }];
  });
}
