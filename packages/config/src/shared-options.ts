import { isList, str, t } from '@muster/values';
import { kind } from './kinds.ts';
import { restrictionOptions } from './restriction-options.ts';
import { treeOptions } from './tree-options.ts';

const STATE_OUTPUTS = ['full', 'terse', 'mixed', 'changes', 'filter'] as const;

export function sharedOptions(role: 'master' | 'minion') {
  return {
    root_dir: kind.path.default('/').about('Put in front of the paths of keys, caches, sockets and logs.'),
    default_include: kind.paths.default([`${role}.d/*.conf`]).about('Files that are read after this one.'),
    include: kind.paths.default([]).about('More files to read, after those of `default_include`.'),
    user: kind.text.optional().about('The account that the daemon changes to when root starts it.'),
    pki_dir: kind.path.default(`/etc/salt/pki/${role}`).about('Keys are kept in its `muster` folder.'),
    cachedir: kind.path.default(`/var/cache/salt/${role}`).about('Caches are kept in its `muster` folder.'),
    sock_dir: kind.path.default(`/var/run/salt/${role}`).about('Local sockets are made in its `muster` folder.'),
    salt_clients: t
      .custom('3006 or 3008', (value) => ([3006, 3008, false] as const).find((choice) => str(choice) === str(value)))
      .default(false)
      .about("Serve [Salt's Python library](../guides/python-clients.md) of this release, 3006 or 3008."),
    salt_python: t.string
      .refined('an absolute path', (path) => (path.startsWith('/') ? path : undefined))
      .optional()
      .about('A Python that has Salt, to [borrow](../guides/borrowing.md) what Muster lacks from.'),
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
    ...restrictionOptions(),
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
    schedule_returner: kind.returners.default([]).about('The returners that get the return of every scheduled job.'),
    returner_dirs: kind.paths.default([]).about('Folders with returners that need no sync.'),
    engines: kind.engines
      .default([])
      .about('The [engines](../guides/automation.md#engines) that run beside the daemon, each with its settings.'),
    pillar_dirs: kind.paths.default([]).about('Folders with sources of `ext_pillar` that need no sync.'),
    sdb_dirs: kind.paths.default([]).about('Folders with sdb drivers that need no sync.'),
    vault: t.any.optional().about('How to reach [Vault](../guides/vault.md), and log in.'),
    engines_dirs: kind.paths.default([]).about('Folders with engines that need no sync.'),
    nodegroups: kind.nodegroups.default(new Map()).about('Named targets, for `-N` and `N@`.'),
  };
}
