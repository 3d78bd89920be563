import { t } from '@muster/values';
import { kind } from './kinds.ts';
import { sharedOptions } from './shared-options.ts';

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
    beacons_dirs: kind.paths.default([]).about('Folders with beacons that need no sync.'),
    return: kind.returners
      .default([])
      .about('The [returners](../guides/automation.md#returners) that get the return of every job but scheduled ones.'),
    mine_functions: t.dict.default(new Map()).about('The functions whose returns are published to other minions.'),
    mine_interval: kind.minutes.default(60).about('Minutes between updates of the mine.'),
    mine_enabled: kind.flag.default(true).about('Update the mine at start and at that interval.'),
    process_count_max: kind
      .wholeNumber(-1)
      .optional()
      .about('How many jobs may run at once; -1 for any number. By default 4 to 32, by memory.'),
  };
}

export const MINION_OPTIONS = /* @__PURE__ */ minionOptions();
