import { SchemaError, str, t } from '@muster/values';
import { apiOptions } from './api-options.ts';
import { kind } from './kinds.ts';
import { masterRestrictionOptions } from './restriction-options.ts';
import { sharedOptions } from './shared-options.ts';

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
    invitation_address: t
      .custom('an address or a list of addresses', (value) => [value].flat().map(str))
      .optional()
      .about('Where invitations send a new minion: `host` or `host:port`, or a list of them.'),
    autosign_file: kind.path.optional().about('A file of ids and patterns whose keys are accepted.'),
    autosign_grains_dir: kind.path
      .optional()
      .about('A folder with a file for each grain, listing the values for which a key is accepted.'),
    autoreject_file: kind.path.optional().about('A file of ids and patterns whose keys are rejected.'),
    permissive_pki_access: kind.flag.default(false).about('Trust those files even if their group can write them.'),
    peer: t.dict.default(new Map()).about('The functions that each minion may [run on others](../guides/peers.md).'),
    peer_run: t.dict.default(new Map()).about('The runners that each minion may call.'),
    file_recv: kind.flag.default(false).about('Take the files that minions send with `cp.push`.'),
    file_recv_max_size: kind.amount.default(100).about('The most MiB in one such file.'),
    master_tops: t.dict
      .default(new Map())
      .about('[Further sources](../guides/states.md#states-from-outside-the-top-file) of the states that minions get.'),
    extension_modules: kind.path
      .default('/var/cache/salt/master/extmods')
      .about('Holds the modules of `master_tops`, and other plug-ins that need no sync, in a folder for each kind.'),
    max_minions: kind.wholeNumber(0).default(0).about('How many minions may be connected; 0 for any number.'),
    max_pending_keys: kind.wholeNumber(0).default(20_000).about('How many keys may wait for acceptance.'),
    auth_events: kind.flag.default(true).about('Announce sign-ins as `salt/auth` events.'),
    keep_jobs_seconds: kind.amount.default(86_400).about('How long jobs are kept; 0 for ever.'),
    keep_jobs: kind.amount.optional().about('The same in hours, used if `keep_jobs_seconds` is not set.'),
    plan_ttl: kind.amount
      .refined('a number of seconds above 0, and at most 30 days', (seconds) =>
        seconds > 0 && seconds <= 30 * 86_400 ? seconds : undefined,
      )
      .default(86_400)
      .about('For how many seconds a [plan](../guides/plans.md) can be applied.'),
    job_store_max_mb: kind.size.default(2048).about('Past this size of jobs and events, the oldest are evicted.'),
    keep_events_seconds: kind.amount.default(86_400).about('How long events are kept for subscribers that resume.'),
    keep_audit_days: kind.amount.default(400).about('How long the audit trail is kept; 0 for ever.'),
    audit_max_mb: kind.size.default(4096).about('The most room that the audit trail takes.'),
    drift_interval: kind.wait
      .default(0)
      .about("Seconds between each minion's [checks for drift](../guides/drift.md); 0 for no regular checks."),
    drift_max_age: kind.amount
      .optional()
      .about(
        'Seconds after which a drift record counts as `unknown`; 0 for never. Two days, or three times `drift_interval` if that is longer.',
      ),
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
    runner_queue: t.dict
      .default(new Map())
      .about('Its `queue` is the default for `queue.insert_runner` and `process_runner`.'),
    ...masterRestrictionOptions(),
    event_return: kind.returners
      .default([])
      .about('The [returners](../guides/automation.md#returners) that get the events of the bus.'),
    event_return_whitelist: kind.globs.default([]).about('If any are given, only events with these tags go to them.'),
    event_return_blacklist: kind.globs.default([]).about('Events with these tags do not go to them.'),
    event_return_queue: kind
      .wholeNumber(0)
      .default(0)
      .about('How many events are gathered before a returner is called.'),
    event_return_queue_max_seconds: kind.wait
      .default(0)
      .about('How long an event waits for that many; 0 for any time.'),
    ...apiOptions(),
    show_timeout: kind.flag.default(true).about('List the minions that did not return.'),
    show_jid: kind.flag.default(false).about("Print each job's id."),
    cli_summary: kind.flag.default(false).about('Print a summary after each job.'),
  };
}

export const MASTER_OPTIONS = /* @__PURE__ */ masterOptions();
