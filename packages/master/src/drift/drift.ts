// Drift is how a machine differs from its states. Each whole highstate updates one record for its minion: `findings.ts`
// judges the return, and `recorder.ts` makes the update that the store commits with it. No master keeps records in
// memory, so the reports of `by-minion.ts` and `by-state.ts` are the same at every master of a cluster. This file joins
// those parts, and runs what only the leader does.
import { type Logger, LossLog, type MasterConfig } from '@muster/config';
import { type driftMethods, type Handlers, type Metric, pause } from '@muster/protocol';
import { type Dict, dict, MusterError, messageOf } from '@muster/values';
import type { Fleet, TargetExpression } from '../fleet.ts';
import type { Store } from '../store/store.ts';
import { overviewByMinion, reportByMinion } from './by-minion.ts';
import { reportByState } from './by-state.ts';
import { awaitCheck, type CheckRequest, NO_KEY, startCheck, UNDECIDED } from './checks.ts';
import { DriftHistory } from './history.ts';
import type { DriftRecorder } from './recorder.ts';
import { type RegularCheckParts, RegularChecks } from './regular-checks.ts';
import { countsOf, type Selection, standingsOf } from './standings.ts';

const DEFAULT_MAX_AGE = { seconds: 2 * 86_400, intervals: 3 };
const REVIEWS_PER_MAX_AGE = 20;
const REVIEW_MS = { least: 100, most: 60_000 };
const UPDATES_PER_WRITE = 100;

/** 0 means that records never grow too old. */
export function driftMaxAgeMs({
  drift_max_age,
  drift_interval,
}: Pick<MasterConfig, 'drift_max_age' | 'drift_interval'>): number {
  return 1000 * (drift_max_age ?? Math.max(DEFAULT_MAX_AGE.seconds, DEFAULT_MAX_AGE.intervals * drift_interval));
}

export interface DriftParts extends RegularCheckParts {
  readonly config: Pick<MasterConfig, 'drift_interval' | 'loop_interval'>;
  readonly store: RegularCheckParts['store'] & Pick<Store, 'write'>;
  readonly fleet: Pick<Fleet, 'ids' | 'resolve'>;
  readonly recorder: Pick<DriftRecorder, 'ageingOf'>;
  readonly log: Logger;
}

export interface DriftReport {
  readonly report: Dict;
  readonly isCompliant: boolean;
}

function selectionOf({
  minions,
  undecided,
  missing = [],
}: Record<'minions' | 'undecided', string[]> & { missing?: string[] }): Selection {
  const unknown = new Map([
    ...undecided.map((id) => [id, UNDECIDED] as const),
    ...missing.map((id) => [id, NO_KEY] as const),
  ]);
  return { minions, unknown };
}

export class Drift {
  readonly #history: DriftHistory;

  constructor(private readonly parts: DriftParts) {
    this.#history = new DriftHistory(parts.store);
  }

  async select(target: TargetExpression): Promise<Selection> {
    const resolution = await this.parts.fleet.resolve(target);
    if (resolution.minions.length + resolution.undecided.length === 0)
      throw new MusterError('NO_MATCH', 'No minions matched the target');
    return selectionOf(resolution);
  }

  /** Makes a dry run, and waits for it. */
  async check(request: CheckRequest): Promise<Selection> {
    return awaitCheck(this.parts, await startCheck(this.parts, request));
  }

  async report(selection: Selection, by: 'minion' | 'state'): Promise<DriftReport> {
    if (by === 'minion') {
      const report = await reportByMinion(this.parts, selection);
      return { report, isCompliant: [...report.values()].every((entry) => entry.get('status') === 'compliant') };
    }
    const { report, counts } = await reportByState(this.parts, selection);
    return { report, isCompliant: counts.drifted + counts.failed + counts.unknown === 0 };
  }

  async metric(): Promise<Metric> {
    const counts = countsOf(await standingsOf(this.parts, { minions: this.parts.fleet.ids() }));
    return {
      name: 'drift_minions',
      type: 'gauge',
      help: 'Accepted minions, by how they stand with their states.',
      samples: Object.entries(counts).map(([status, value]) => ({ labels: dict({ status }), value })),
    };
  }

  handlers(): Handlers<typeof driftMethods, AbortSignal> {
    const { parts } = this;
    return {
      'drift.minions': ({ states, ...ids }) => (states ? reportByMinion : overviewByMinion)(parts, selectionOf(ids)),
      'drift.states': async ({ key, ...ids }) => (await reportByState(parts, selectionOf(ids), key)).report,
      'drift.history': () => this.#history.read(),
      'drift.check': (request) => startCheck(parts, request),
    };
  }

  /** Runs until the signal aborts. */
  async lead(signal: AbortSignal): Promise<void> {
    const { config, maxAgeMs } = this.parts;
    const reviewMs = Math.min(
      config.loop_interval * 1000,
      REVIEW_MS.most,
      maxAgeMs / REVIEWS_PER_MAX_AGE || REVIEW_MS.most,
    );
    const checks = config.drift_interval > 0 ? new RegularChecks(this.parts, config.drift_interval * 1000) : undefined;
    await Promise.all([
      this.#repeat('A review of the drift records', Math.max(reviewMs, REVIEW_MS.least), () => this.#review(), signal),
      checks && this.#repeat('A regular check for drift', checks.stepMs, () => checks.step(), signal),
    ]);
  }

  /** Announces the records that have grown too old, and adds to the history. */
  async #review(): Promise<void> {
    const { store, fleet, recorder, clock } = this.parts;
    const standings = await standingsOf(this.parts, { minions: fleet.ids() });
    const aged = standings.filter(({ status, head }) => head && status !== head.announced);
    while (aged.length > 0)
      await store.write(aged.splice(0, UPDATES_PER_WRITE).map(({ id }) => ({ op: 'drift', ...recorder.ageingOf(id) })));
    await this.#history.note(countsOf(standings), clock.wall());
  }

  async #repeat(what: string, everyMs: number, work: () => Promise<void>, signal: AbortSignal): Promise<void> {
    let latest = '';
    const failures = new LossLog<'times'>((count) =>
      this.parts.log.error(`${what} failed ${count('times')} times: ${latest}`),
    );
    for (await pause(everyMs, signal); !signal.aborted; await pause(everyMs, signal)) {
      await work().catch((error: unknown) => {
        latest = messageOf(error);
        if (!signal.aborted) failures.add({ times: 1 });
      });
    }
    failures.flush();
  }
}
