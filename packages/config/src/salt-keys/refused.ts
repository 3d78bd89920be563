// Salt's options that Muster cannot obey, and that would change what a job does, what is kept, or who may do what.
// Each stops the start, unless its value asks for what Muster does anyway.
import { equals, isDict, isTruthy, str, type Value } from '@muster/values';
import { isSyncedFolder } from '../plugins.ts';
import type { Role } from '../settings.ts';

export interface RefusedKeys {
  /** Separated by white space. */
  readonly keys: string;
  /** Completes "it would ...". */
  readonly purpose: string;
  /**
   * Where Salt acts on it, if not everywhere. `trees` is a master, or a minion that reads trees of its own.
   * `salt_minions` is a master that lets Salt's minions connect.
   */
  readonly scope?: Role | 'trees' | 'salt_minions';
  /** The values that are accepted. By default, those that are false or empty. */
  readonly accepted?: Accepted;
}

interface Accepted {
  readonly shown: string;
  fits(value: Value): boolean;
}

const only = (...values: Value[]): Accepted => ({
  shown: str(values[0] ?? null),
  fits: (value) => values.some((each) => equals(each, value)),
});

function emptyOr(value: Value): Accepted {
  return { shown: str(value), fits: (given) => !isTruthy(given) || equals(given, value) };
}

export const EMPTY: Accepted = { shown: 'False or empty', fits: (value) => !isTruthy(value) };

const NO_ENTRIES: Accepted = {
  shown: '{users: [], modules: []}',
  fits: (value) => !(isDict(value) ? [...value.values()] : [value]).some(isTruthy),
};

const SYNCED_MODULES: Accepted = { shown: '/var/cache/salt/minion/extmods', fits: isSyncedFolder };

export function refusedKeys(): RefusedKeys[] {
  const refspecs = ['+refs/heads/*:refs/remotes/origin/*', '+refs/tags/*:refs/tags/*'];
  return [
    // Who may do what.
    { keys: 'client_acl', scope: 'master', purpose: 'let other local users run jobs (its name is now publisher_acl)' },
    {
      keys: 'client_acl_blacklist',
      scope: 'master',
      purpose: 'bar users or functions (its name is now publisher_acl_blacklist)',
      accepted: NO_ENTRIES,
    },
    { keys: 'disable_auths disable_netapis', scope: 'master', purpose: 'bar ways to log in' },
    { keys: 'eauth_acl_module keep_acl_in_token', scope: 'master', purpose: "take users' rights from elsewhere" },
    { keys: 'auth.ldap.minion_stripdomains', scope: 'master', purpose: 'take the targets of access lists from LDAP' },
    { keys: 'token_expire_user_override', scope: 'master', purpose: 'let users choose how long a login lasts' },
    { keys: 'rest_wsgi', scope: 'master', purpose: 'serve another API' },
    { keys: 'open_mode', purpose: 'turn authentication off' },
    { keys: 'disable_renders disable_utils', purpose: 'bar modules' },
    { keys: 'minion_blackout', scope: 'minion', purpose: 'refuse jobs (set it in the pillar or the grains)' },
    { keys: 'sudo_user', scope: 'minion', purpose: 'run jobs as another user' },
    { keys: 'grains_blacklist disable_grains', scope: 'minion', purpose: 'keep grains from the master' },
    {
      keys: 'verify_master_pubkey_sign',
      scope: 'minion',
      purpose: 'trust only signed master keys (see master_finger)',
    },
    { keys: 'master_sign_pubkey', scope: 'salt_minions', purpose: "sign the master's key for Salt's minions" },
    {
      keys: 'require_minion_sign_messages drop_messages_signature_fail',
      scope: 'salt_minions',
      purpose: "check the signatures of Salt's minions",
    },
    { keys: 'fips_mode', purpose: 'allow only FIPS ciphers' },
    { keys: 'ssl', purpose: 'require TLS' },
    { keys: 'transport', purpose: 'rule out ZeroMQ', accepted: only('zeromq') },
    { keys: 'transport_opts', scope: 'master', purpose: 'open further transports' },

    // What is kept.
    { keys: 'job_cache', scope: 'master', purpose: 'keep returns out of the store', accepted: only(true) },
    {
      keys: 'runner_returns',
      scope: 'master',
      purpose: "keep runners' returns out of the store",
      accepted: only(true),
    },
    {
      keys: 'minion_data_cache',
      scope: 'master',
      purpose: 'keep grains and pillar out of the store',
      accepted: only(true),
    },
    { keys: 'preserve_minion_cache', scope: 'master', purpose: 'keep the data of a minion whose key is deleted' },
    { keys: 'master_job_cache', scope: 'master', purpose: 'keep jobs elsewhere', accepted: only('local_cache') },
    { keys: 'job_cache_store_endtime', scope: 'master', purpose: 'store when each job ended' },
    { keys: 'archive_jobs', scope: 'master', purpose: 'archive old jobs' },
    { keys: 'ext_job_cache', purpose: 'keep jobs elsewhere (see return and event_return)' },
    { keys: 'cache', purpose: "keep minions' data elsewhere", accepted: only('localfs') },
    { keys: 'keys.cache_driver', purpose: 'keep keys elsewhere', accepted: only('localfs_key') },
    {
      keys: 'eauth_tokens eauth_tokens.cache_driver',
      scope: 'master',
      purpose: 'keep logins elsewhere',
      accepted: only('localfs'),
    },
    { keys: 'key_pass', scope: 'master', purpose: "encrypt the master's private key" },
    { keys: 'cache_jobs minion_pillar_cache', scope: 'minion', purpose: 'keep returns or the pillar on the minion' },
    { keys: 'pub_ret', scope: 'minion', purpose: 'keep returns from the master', accepted: only(true) },
    { keys: 'mine_return_job', scope: 'minion', purpose: 'store each update of the mine as a job' },
    {
      keys: 'append_minionid_config_dirs',
      scope: 'minion',
      purpose: "add the minion's id to the names of its folders",
    },
    { keys: 'snapper_states', scope: 'minion', purpose: 'take snapshots around state runs' },

    // What a job does, and where.
    { keys: 'order_masters', scope: 'master', purpose: 'pass jobs on through syndics' },
    {
      keys: 'syndic_master',
      scope: 'master',
      purpose: 'take jobs from a higher master',
      accepted: only('masterofmasters'),
    },
    { keys: 'cluster_id cluster_peers', scope: 'master', purpose: "join a cluster of Salt's kind (see store)" },
    { keys: 'enable_ssh_minions', scope: 'master', purpose: 'run jobs through SSH' },
    { keys: 'dummy_pub', scope: 'master', purpose: 'keep jobs from being sent' },
    { keys: 'fileserver_events', scope: 'master', purpose: 'announce changed files as events' },
    { keys: 'discovery', purpose: 'find the master by broadcast' },
    { keys: 'id_function', scope: 'minion', purpose: "work out the minion's id" },
    { keys: 'providers', purpose: 'choose the modules behind pkg, service and others' },
    { keys: 'module_executors', scope: 'minion', purpose: 'wrap each job', accepted: emptyOr(['direct_call']) },
    { keys: 'multifunc_ordered', scope: 'minion', purpose: 'return the results of several functions as a list' },
    {
      keys: 'minion_memory_headroom minion_memory_max',
      scope: 'minion',
      purpose: 'hold jobs back while memory is short',
    },
    { keys: 'grains_refresh_pre_exec', scope: 'minion', purpose: 'collect the grains before each job' },
    {
      keys: 'fibre_channel_grains iscsi_grains metadata_server_grains nvme_grains',
      scope: 'minion',
      purpose: 'add grains',
    },
    { keys: 'start_event_grains', scope: 'minion', purpose: 'put grains in the start event' },
    { keys: 'disabled_requisites', purpose: 'switch requisites off' },
    { keys: 'state_aggregate', purpose: 'join states into one' },
    { keys: 'state_max_parallel', purpose: 'limit how many states run at once' },
    { keys: 'use_superseded', purpose: 'change how modules work', accepted: emptyOr(['module.run']) },
    { keys: 'extension_modules', scope: 'minion', purpose: 'load modules from a folder', accepted: SYNCED_MODULES },
    {
      keys: `auth_dirs executor_dirs fileserver_dirs grains_dirs matchers_dirs module_dirs
        render_dirs runner_dirs serializers_dirs states_dirs top_dirs utils_dirs wheel_dirs`,
      purpose: 'load modules from folders (put them in the state tree, and sync them)',
    },
    { keys: 'master_tops', scope: 'trees', purpose: 'give a minion without a master further states' },
    { keys: 'disable_fileservers', scope: 'trees', purpose: 'leave backends of the file server out' },
    { keys: 'hgfs_remotes svnfs_remotes', scope: 'trees', purpose: 'serve files from Mercurial or Subversion' },
    { keys: 'gitfs_passphrase git_pillar_passphrase', scope: 'trees', purpose: 'unlock an SSH key' },
    { keys: 'gitfs_proxy git_pillar_proxy', scope: 'trees', purpose: 'give git a proxy of its own (see proxy_host)' },
    {
      keys: 'gitfs_refspecs git_pillar_refspecs',
      scope: 'trees',
      purpose: 'fetch other refs',
      accepted: only(refspecs),
    },
    {
      keys: 'gitfs_env_whitelist gitfs_env_blacklist',
      scope: 'trees',
      purpose: 'limit the environments (see gitfs_saltenv_whitelist)',
    },
    { keys: 'git_pillar_disable_saltenv_mapping', scope: 'trees', purpose: 'limit the branches of the pillar' },
    {
      keys: 'git_pillar_ref_types',
      scope: 'trees',
      purpose: 'limit the refs of the pillar',
      accepted: only(['branch', 'tag', 'sha']),
    },
  ];
}

/** The same for the keys of `rest_cherrypy` and `rest_tornado`, each with its purpose. */
export const REFUSED_API_KEYS: Readonly<Record<string, string>> = {
  log_access_file: 'keep a log of requests',
  websockets: 'serve /all_events and /formatted_events',
};

/** The same for the settings of a scheduled job, wherever it is defined. */
export const REFUSED_JOB_KEYS: Readonly<Record<string, string>> = {
  dry_run: 'keep the job from running (see enabled)',
  test: 'make the job a dry run (put it under kwargs)',
  run_after_skip_range: 'make up for skipped runs',
  run_explicit: 'add single runs',
  skip_explicit: 'skip single runs',
  skip_function: 'run a function in place of a skipped job',
};

export function refusalMessage(what: string, purpose: string): string {
  return `${what} is not supported. It would ${purpose}, so it cannot be ignored: remove it to run without it`;
}

export interface Refusal {
  /** Leads to the line that is to be named. */
  readonly path: readonly Value[];
  readonly message: string;
}
