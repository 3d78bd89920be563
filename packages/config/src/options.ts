import { isList, SchemaError, str, t } from '@muster/values';
import { apiOptions } from './api-options.ts';
import { kind } from './kinds.ts';
import { treeOptions } from './tree-options.ts';

const STATE_OUTPUTS = ['full', 'terse', 'mixed', 'changes', 'filter'] as const;

function sharedOptions(role: 'master' | 'minion') {
  return {
    root_dir: kind.path.default('/').about('Put in front of the paths of keys, caches, sockets and logs.'),
    default_include: kind.paths.default([`${role}.d/*.conf`]).about('Files that are read after this one.'),
    include: kind.paths.default([]).about('More files to read, after those of `default_include`.'),
    user: kind.text.optional().about('The account that the daemon changes to when root starts it.'),
    pki_dir: kind.path.default(`/etc/salt/pki/${role}`).about('Keys are kept in its `muster` folder.'),
    cachedir: kind.path.default(`/var/cache/salt/${role}`).about('Caches are kept in its `muster` folder.'),
    sock_dir: kind.path.default(`/var/run/salt/${role}`).about('Local sockets are made in its `muster` folder.'),
    pidfile: kind.path.default(`/var/run/muster-${role}.pid`).about("Holds the daemon's process id."),
    log_file: kind.path.default(`/var/log/salt/muster-${role}`).about('The log, as lines of JSON.'),
    log_level: kind.logLevel.default('warning').about('How much is logged to standard error.'),
    log_level_logfile: kind.logLevel.optional().about('How much is logged to the file, if not `log_level`.'),
    ipv6: kind.flag.default(false).about('Use IPv6 as well as IPv4.'),
    publish_port: kind.port.default(4505).about('The port on which the master publishes jobs.'),
    hash_type: t.string
      .refined('one of md5, sha1, sha224, sha256, sha384, sha512', (name) =>
        (['md5', 'sha1', 'sha224', 'sha256', 'sha384', 'sha512'] as const).find((hash) => hash === name.toLowerCase()),
      )
      .default('sha256')
      .about('The hash for fingerprints and files.'),
    color: kind.flag.default(true).about('Colour the output on a terminal.'),
    output: kind.text.optional().about('The outputter to use when `--out` is not given.'),
    output_indent: kind.wholeNumber(-1).optional().about('The indentation of output; -1 for none.'),
    state_output: t
      .oneOf([...STATE_OUTPUTS, ...STATE_OUTPUTS.map((style) => `${style}_id` as const)])
      .default('full')
      .about('How much is shown of each state.'),
    state_verbose: kind.flag.default(true).about('Show states that succeeded without changes.'),
    state_output_diff: kind.flag.default(false).about('Show only the states that changed or failed.'),
    state_output_pct: kind.flag.default(false).about('Add percentages to the summary of a state run.'),
    state_output_profile: kind.flag.default(true).about('Show when each state began and how long it took.'),
    state_tabular: kind.flag.default(false).about('Align one-line states in columns.'),
    saltenv: kind.text.optional().about('The one environment that states come from; on a master, orchestrations.'),
    environment: kind.text.optional().about('The old name of `saltenv`.'),
    lock_saltenv: kind.flag.default(false).about('Refuse runs that ask for another environment.'),
    global_state_conditions: kind.conditions
      .optional()
      .about('For `*`, a state module or a function: compound targets, of which one must match for a state to run.'),
    backup_mode: t
      .oneOf(['', 'minion', 'both'])
      .default('')
      .about("With `minion` or `both`, a file's old contents are kept in `cachedir/file_backup`."),
    test: kind.flag.default(false).about('Make every state run a dry run, unless it is given `test=False`.'),
    pillar_raise_on_missing: kind.flag
      .default(false)
      .about('Make `pillar.get` fail for a missing key with no default.'),
    verify_ssl: kind.flag.default(true).about('Check the certificates of https sources.'),
    ca_bundle: kind.path.optional().about("The certificates to trust, if not the system's."),
    http_connect_timeout: kind.interval.default(20).about('Seconds to wait for a connection.'),
    http_request_timeout: kind.interval.default(3600).about('Seconds that a whole download may take.'),
    http_max_body: kind.size.default(104_857_600).about('The most bytes that `http.query` reads.'),
    id: kind.minionId.optional().about("A minion's name, or the one under which a master runs its own jobs."),
    ...treeOptions(),
    proxy_host: t.text.optional().about('The proxy for downloads, git remotes and the tools that states run.'),
    proxy_port: kind.portOrAny.optional().about("The proxy's port."),
    proxy_username: t.text.optional().about("The proxy's user."),
    proxy_password: t.text.optional().about("The proxy's password."),
    no_proxy: t
      .custom('a list of hosts', (value) =>
        (isList(value) ? value.map(str) : str(value).split(/[\s,]+/)).filter(Boolean),
      )
      .default([])
      .about('Names, domains and subnets that are reached without a proxy.'),
    http_idle_timeout: kind.interval.default(60).about('Seconds that a server may stay silent.'),
    schedule: t.dict
      .default(new Map())
      .about('Jobs to run at set times: functions on a minion, runners on the master.'),
    nodegroups: kind.nodegroups.default(new Map()).about('Named targets, for `-N` and `N@`.'),
  };
}

function masterOptions() {
  return {
    ...sharedOptions('master'),
    interface: kind.text.default('0.0.0.0').about('The address to listen on.'),
    ret_port: kind.port.default(4506).about('The port on which minions sign in and return results.'),
    timeout: kind.wait.default(5).about('Seconds that a minion has to take a job of `salt`, unless `-t` is given.'),
    gather_job_timeout: kind.wait
      .default(10)
      .about('The least seconds that a caller waits for a minion that leaves during a job.'),
    loop_interval: kind.interval.default(60).about('Seconds between `salt/presence/present` events.'),
    presence_events: kind.flag.default(true).about('Announce presence on the event bus.'),
    heartbeat_interval: kind.interval
      .default(2)
      .about('Seconds between heartbeats (more in large fleets), and half the time to answer.'),
    auto_accept: kind.flag.default(false).about('Accept every new key.'),
    autosign_file: kind.path.optional().about('A file of ids and patterns whose keys are accepted.'),
    autosign_grains_dir: kind.path
      .optional()
      .about('A folder with a file for each grain, listing the values for which a key is accepted.'),
    autoreject_file: kind.path.optional().about('A file of ids and patterns whose keys are rejected.'),
    permissive_pki_access: kind.flag.default(false).about('Trust those files even if their group can write them.'),
    file_recv: kind.flag.default(false).about('Take the files that minions send with `cp.push`.'),
    file_recv_max_size: kind.amount.default(100).about('The most MiB in one such file.'),
    master_tops: t.dict
      .default(new Map())
      .about('[Further sources](../guides/states.md#states-from-outside-the-top-file) of the states that minions get.'),
    extension_modules: kind.path
      .default('/var/cache/salt/master/extmods')
      .about('Its folder `tops` holds the Python modules that `master_tops` names.'),
    max_minions: kind.wholeNumber(0).default(0).about('How many minions may be connected; 0 for any number.'),
    max_pending_keys: kind.wholeNumber(0).default(20_000).about('How many keys may wait for acceptance.'),
    auth_events: kind.flag.default(true).about('Announce sign-ins as `salt/auth` events.'),
    keep_jobs_seconds: kind.amount.default(86_400).about('How long jobs are kept; 0 for ever.'),
    keep_jobs: kind.amount.optional().about('The same in hours, used if `keep_jobs_seconds` is not set.'),
    job_store_max_mb: kind.size.default(2048).about('Past this size of jobs and events, the oldest are evicted.'),
    keep_events_seconds: kind.amount.default(86_400).about('How long events are kept for subscribers that resume.'),
    max_event_size: kind.wholeNumber(1).default(1_048_576).about("The most bytes in one event's data."),
    data_dir: kind.path
      .default('/var/lib/muster/master')
      .about('Holds the store. It is `<cachedir>/muster` if only `cachedir` is set.'),
    salt_minions: kind.flag.default(false).about("Let Salt's own minions connect too."),
    salt_probe_interval: kind.interval
      .default(20)
      .about("Seconds between the probes that show a Salt minion's presence."),
    sign_pub_messages: kind.flag.default(true).about("Sign what is published to Salt's minions."),
    store: t
      .custom('a URL that begins with postgres://', (value) => {
        if (typeof value === 'string' && /^postgres(ql)?:\/\//.test(value)) return value;
        // The usual message would show the value, and with it a password.
        throw new SchemaError('must be a URL that begins with postgres://');
      })
      .optional()
      .about('The PostgreSQL database that a cluster of masters shares. Without it, one master uses SQLite.'),
    failover_timeout: kind.interval
      .default(5)
      .about('In a cluster: seconds that a master may be out of touch, and that a minion has to turn up at another.'),
    reactor: t
      .list(t.dict)
      .refined('a list of tags, each with a list of files', (rules) =>
        rules.flatMap((rule) =>
          [...rule].map(([tag, files]) => ({ tag: str(tag), files: [files ?? []].flat().map(str) })),
        ),
      )
      .default([])
      .about('The files that react to each pattern of tags.'),
    ...apiOptions(),
    show_timeout: kind.flag.default(true).about('List the minions that did not return.'),
    show_jid: kind.flag.default(false).about("Print each job's id."),
    cli_summary: kind.flag.default(false).about('Print a summary after each job.'),
  };
}

function minionOptions() {
  return {
    ...sharedOptions('minion'),
    autosign_grains: t
      .list(kind.text)
      .default([])
      .about("The grains to show when signing in, for the master's `autosign_grains_dir`."),
    append_domain: kind.text.optional().about('A domain to add to the id.'),
    minion_id_caching: kind.flag.default(true).about('Remember an id that was taken from the host name.'),
    minion_id_lowercase: kind.flag.default(false).about('Put an id taken from the host name in lower case.'),
    minion_id_remove_domain: t
      .custom('True, False or a domain', (value) =>
        typeof value === 'boolean' || typeof value === 'string' ? value : undefined,
      )
      .default(false)
      .about('Drop this domain, or any if True, from an id taken from the host name.'),
    master: kind.masters.default(['salt']).about('One master or a list, each `host`, `host:port` or `[IPv6]:port`.'),
    master_port: kind.port.default(4506).about("The master's `ret_port`."),
    master_type: t
      .oneOf(['str', 'failover', 'distributed', 'disable'])
      .default('str')
      .about('`failover` prefers the masters in the order of the list. `disable` runs without one.'),
    random_master: kind.flag.default(false).about('Spread out over the list, even with `master_type: failover`.'),
    file_client: t.oneOf(['remote', 'local']).default('remote').about('`local` runs without a master.'),
    use_master_when_local: kind.flag.default(false).about('Connect to the master despite `file_client: local`.'),
    master_finger: kind.text.optional().about("The fingerprint that the master's key must have."),
    source_address: kind.text.optional().about('The local address to connect from.'),
    source_interface_name: kind.text.optional().about('The network interface to connect from.'),
    source_ret_port: kind.portOrAny.default(0).about('The local port of the request connection; 0 for any.'),
    source_publish_port: kind.portOrAny.default(0).about('The local port of the publish connection; 0 for any.'),
    acceptance_wait_time: kind.wait.default(10).about('Seconds between sign-ins while the key is not accepted.'),
    rejected_retry: kind.flag.default(false).about('Keep trying after the key is rejected, instead of exiting.'),
    auth_timeout: kind.interval.default(5).about('Seconds to wait for the master to answer a sign-in.'),
    grains: t.dict.default(new Map()).about('Grains of your own.'),
    autoload_dynamic_modules: kind.flag.default(true).about('Sync custom modules before each highstate.'),
    grains_refresh_every: kind.minutes.default(0).about('Minutes between refreshes of the grains; 0 for never.'),
    grains_deep_merge: kind.flag.default(false).about('Merge dictionaries of grains, instead of replacing them.'),
    enable_gpu_grains: kind.flag.default(true).about('Collect `gpus` and `num_gpus`.'),
    enable_lspci: kind.flag.default(true).about('False leaves those two out as well.'),
    enable_fqdns_grains: kind.flag.default(false).about("Look up the names of the host's addresses, for `fqdns`."),
    state_queue: kind.flag.default(false).about('Let a state run wait for another, instead of failing.'),
    obfuscate_templates: kind.flag.default(false).about('Leave the diffs of whole files out of results.'),
    startup_states: t.oneOf(['', 'highstate', 'sls', 'top']).default('').about('What to apply when the daemon starts.'),
    sls_list: t.list(kind.text).default([]).about('The files for `startup_states: sls`.'),
    top_file: kind.text.default('').about('The top file for `startup_states: top`.'),
    beacons: t.dict.default(new Map()).about('What to watch on the machine and report as events.'),
    mine_functions: t.dict.default(new Map()).about('The functions whose returns are published to other minions.'),
    mine_interval: kind.minutes.default(60).about('Minutes between updates of the mine.'),
    mine_enabled: kind.flag.default(true).about('Update the mine at start and at that interval.'),
    process_count_max: kind
      .wholeNumber(-1)
      .optional()
      .about('How many jobs may run at once; -1 for any number. By default 4 to 32, by memory.'),
  };
}

export const MASTER_OPTIONS = /* @__PURE__ */ masterOptions();
export const MINION_OPTIONS = /* @__PURE__ */ minionOptions();
