import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import {
  hasLocalTrees,
  isMasterless,
  loadMinionConfig,
  type MinionConfig,
  scheduleSecrets,
  withOptions,
} from '@muster/config';
import { mineFunctionsOf } from '@muster/modules';
import { BACKOFF, callOf, decode, encode, type FunctionCall, retryDelay, returnerChoice } from '@muster/protocol';
import {
  configuredEntries,
  dropUnsaved,
  MINE_JOB,
  type ScheduledJob,
  Scheduler,
  scheduleReturners,
  scheduleStatusFile,
} from '@muster/runtime';
import { hasErrors } from '@muster/targeting';
import { type Dict, dict, equals, isDict, messageOf, str, t, type Value } from '@muster/values';
import { BeaconKeeper, type BeaconKeeperParts } from './beacon-keeper.ts';
import type { ScheduledJobs } from './jobs/scheduled-jobs.ts';

const PILLAR_KEYS = ['schedule', 'schedule_returner', 'beacons', 'mine_functions', 'whens', '_errors'];

export interface AutomationParts extends BeaconKeeperParts {
  readonly scheduled: ScheduledJobs;
}

function startupCall({ startup_states, sls_list, top_file }: MinionConfig): FunctionCall | undefined {
  if (startup_states === 'sls') return callOf('state.sls', [sls_list]);
  if (startup_states === 'top') return callOf('state.top', [top_file]);
  return startup_states === 'highstate' ? callOf('state.highstate') : undefined;
}

/** What a minion does unasked: its schedule, its beacons, its mine and its start-up states. None of it waits for a master. */
export class Automation {
  readonly scheduler: Scheduler;
  readonly #beacons: BeaconKeeper;
  #config: MinionConfig;
  #ownPillar: Dict = dict();
  #mineFunctions: Dict | undefined;
  #isReady = false;
  #pillarFailures = 0;
  #retry: NodeJS.Timeout | undefined;
  #turn: Promise<void> = Promise.resolve();

  constructor(private readonly parts: AutomationParts) {
    const { runtime, scheduled } = parts;
    this.#config = runtime.config;
    runtime.services.secrets.withhold(scheduleSecrets(runtime.config.opts));
    this.#beacons = new BeaconKeeper(parts);
    this.scheduler = new Scheduler({
      log: runtime.log,
      start: (job) => this.#start(job),
      adopted: (name) => scheduled.adoptedRunsOf(name),
      onChange: () => this.#noteStatus(),
    });
  }

  async start(): Promise<void> {
    this.#recallStatus();
    this.scheduler.start();
    await Promise.all((['schedule', 'beacons'] as const).map((kind) => dropUnsaved(this.#config, kind))).catch(
      (error) => this.#complain(error),
    );
    this.apply();
    // A minion's first answer should not wait for its own pillar.
    if (hasLocalTrees(this.#config)) void this.refreshOwnPillar();
  }

  stop(): void {
    this.scheduler.stop();
    this.#beacons.stop();
    clearTimeout(this.#retry);
  }

  /** Called once states and the mine can be reached: at the start without a master, and else at each connection. */
  becomeReady(): void {
    const call = this.#isReady ? undefined : startupCall(this.#config);
    this.#isReady = true;
    if (call)
      void this.parts.scheduled.run(
        { calls: [call], user: 'startup_states', ...returnerChoice({}, this.#config.return) },
        true,
      );
    if (!this.#mineFunctions) this.apply();
  }

  /** The master may lack this minion's entries, so they are published again at the next connection. */
  forgetPublishedMine(): void {
    this.#mineFunctions = undefined;
  }

  /** Reads the configuration's schedule and beacons again. */
  reload(): void {
    const { schedule, beacons, opts } = loadMinionConfig(this.#config.config_dir);
    this.parts.runtime.services.secrets.withhold(scheduleSecrets(opts));
    this.#config = withOptions(this.#config, dict({ schedule, beacons }));
    this.apply();
  }

  /** The daemon never renders, so with trees of its own it has a job compile the pillar. */
  refreshOwnPillar(): Promise<void> {
    this.#turn = this.#turn.then(async () => {
      const { result, masked } = await this.parts.scheduled.run(
        { calls: [callOf('pillar.item', PILLAR_KEYS)], user: 'schedule' },
        false,
      );
      const { success, return: pillar } = result;
      if (masked !== undefined) this.parts.runtime.services.secrets.showAs(pillar, masked);
      clearTimeout(this.#retry);
      if (success && isDict(pillar) && !hasErrors(pillar)) [this.#ownPillar, this.#pillarFailures] = [pillar, 0];
      else this.#retryOwnPillar(isDict(pillar) ? (pillar.get('_errors') ?? null) : pillar);
      this.apply();
    });
    return this.#turn;
  }

  #retryOwnPillar(errors: Value): void {
    const why = [errors].flat().map(str).join('; ');
    this.parts.runtime.log[this.#pillarFailures === 0 ? 'error' : 'debug'](
      `The pillar failed to compile, and will be compiled again. Its schedule and beacons stay as they are: ${why}`,
    );
    const delay = retryDelay(BACKOFF.pillar, this.#pillarFailures++);
    this.#retry = setTimeout(() => void this.refreshOwnPillar(), delay).unref();
  }

  get #pillar(): Dict {
    return hasLocalTrees(this.#config) ? this.#ownPillar : this.parts.runtime.pillar;
  }

  /** Brings what runs in line with the configuration, the pillar and the changes made since. */
  apply(): void {
    const { runtime } = this.parts;
    const config = this.#config;
    const pillar = this.#pillar;
    try {
      const schedule = configuredEntries(config, pillar, 'schedule');
      const mine = mineFunctionsOf(config.mine_functions, runtime.grains, pillar);
      const isMining = this.#isReady && config.mine_enabled && mine.size > 0;
      if (isMining)
        schedule.set(
          MINE_JOB,
          dict({ function: 'mine.update', minutes: config.mine_interval || 60, return_job: false, maxrunning: 2 }),
        );
      this.scheduler.update(schedule, dict({ whens: [pillar.get('whens'), runtime.grains.get('whens')].find(isDict) }));
      if (isMining && !equals(mine, this.#mineFunctions ?? null)) this.scheduler.runNow(MINE_JOB);
      this.#mineFunctions = isMining ? mine : undefined;
      this.#beacons.update(configuredEntries(config, pillar, 'beacons'));
    } catch (error) {
      this.#complain(error);
    }
  }

  async #start(job: ScheduledJob): Promise<{ jid?: string; outcome: string }> {
    const { name, calls, metadata, returnsToMaster } = job;
    const returners =
      name === MINE_JOB ? {} : returnerChoice(job.returners, scheduleReturners(this.#config, this.#pillar));
    let last = { jid: '', outcome: 'returned' };
    for (const { fun, args, keywords } of calls) {
      const order = { calls: [callOf(fun, args, keywords)], user: 'schedule', schedule: name, metadata, ...returners };
      const { jid, result, interrupted } = await this.parts.scheduled.run(order, returnsToMaster);
      last = {
        jid,
        outcome: interrupted ? 'interrupted' : result.success && result.retcode === 0 ? 'returned' : 'failed',
      };
    }
    // A master stores the run under an id of its own.
    return isMasterless(this.#config) ? last : { outcome: last.outcome };
  }

  #complain(error: unknown): void {
    this.parts.runtime.log.error(`The schedule and the beacons stay as they are: ${messageOf(error)}`);
  }

  #noteStatus(): void {
    const [path, jobs] = [scheduleStatusFile(this.#config), this.scheduler.statuses()];
    try {
      if (jobs.size === 0) return;
      writeFileSync(`${path}.new`, encode({ version: 1, jobs }), { mode: 0o600 });
      renameSync(`${path}.new`, path);
    } catch {
      // It only feeds schedule.list, and a full disk must not stop the schedule.
    }
  }

  #recallStatus(): void {
    try {
      for (const [name, status] of t
        .record({ jobs: t.dict })
        .read(decode(readFileSync(scheduleStatusFile(this.#config)))).jobs) {
        this.scheduler.history.set(
          str(name),
          new Map([...t.dict.read(status)].filter(([key]) => str(key).startsWith('last_'))),
        );
      }
    } catch {
      // There is none yet.
    }
  }
}
