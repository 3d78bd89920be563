// What happens to one minion between the end of its job and the freeing of its slot: it is waited for if it is to
// restart, and then gated. Nothing here is stored, so after a restart of the master it simply begins again.
import type { MasterConfig } from '@muster/config';
import type { HaltReason, RolloutOptions } from '@muster/protocol';
import { isList } from '@muster/values';
import { startMark } from '../store/sql-store.ts';
import type { JobRecord, Store, StoredOutcome } from '../store/store.ts';
import { type GateParts, whyGateFails } from './gate.ts';
import { until, withPatience } from './patience.ts';
import { hasRebootingState, rebootDelayOf } from './reboots.ts';
import type { Exit } from './records.ts';

export interface AftercareParts extends GateParts {
  readonly store: Pick<Store, 'mark' | 'unsettled'>;
  readonly config: Pick<MasterConfig, 'gather_job_timeout'>;
}

export interface Verdict extends Exit {
  /** The failure is of a kind that halts the rollout, however many others are allowed. */
  readonly halts?: HaltReason;
}

type Asked = Pick<JobRecord, 'calls'> & { readonly rollout: RolloutOptions };

function expectsRestart({ calls, rollout }: Asked): boolean {
  return rollout.expect_restart || rebootDelayOf(calls) !== undefined;
}

/** For how many seconds a minion that leaves with the job keeps its slot. Nothing for a plain batch, which goes on without it. */
export function patienceOf(asked: Asked): number | undefined {
  const { gate, canary, one_per, gate_timeout, restart_timeout } = asked.rollout;
  if (expectsRestart(asked)) return restart_timeout;
  return (gate ?? canary ?? one_per) === undefined ? undefined : gate_timeout;
}

export function failureOf({ outcome, result }: StoredOutcome): string | undefined {
  if (outcome === 'returned') return undefined;
  if (outcome === 'failed') return `failed with the return code ${result?.retcode}`;
  return outcome === 'lost' ? 'was lost during the job' : 'was interrupted before the job had a result';
}

/** A state run that does not compile, or that is refused, returns a list of errors in place of its results. */
function hasNotBegun({ calls, multi }: JobRecord, { outcome, result }: StoredOutcome): boolean {
  return (
    outcome === 'failed' && !multi && calls[0]?.fun.startsWith('state.') === true && isList(result?.return ?? null)
  );
}

export class Aftercare {
  constructor(
    private readonly parts: AftercareParts,
    private readonly job: JobRecord & Asked,
    private readonly stopping: AbortSignal,
  ) {}

  /** `instance` is that of the minion's daemon when its turn came. */
  async verdictOn(ending: StoredOutcome, instance: string | null): Promise<Verdict> {
    const { parts, job, stopping } = this;
    const { gate, gate_timeout, expect_restart } = job.rollout;
    const { id, outcome, result } = ending;
    const hasReturned = result !== undefined;
    let failure = failureOf(ending);
    if (hasNotBegun(job, ending)) return { hasReturned, isUnchanged: true, failure };
    if (outcome === 'lost' && patienceOf(job) !== undefined && (await this.#isStillAway(id)))
      return { hasReturned, failure: 'was lost during the job, which may still be running there', halts: 'lost' };
    if (expectsRestart(job) || hasRebootingState(result?.return ?? null)) {
      const problem = await this.#awaitRestart(ending, instance);
      if (problem) return { hasReturned, failure: problem, halts: 'restart' };
      // A reboot may take the result with it. Only the starter can say that this is fine for a job that does more.
      if (outcome !== 'failed' && (expect_restart || job.calls.length === 1)) failure = undefined;
    }
    const complaint =
      gate && (await withPatience(gate_timeout, stopping, (signal) => whyGateFails(parts, job, gate, id, signal)));
    if (!complaint) return { hasReturned, failure };
    const gated = `did not pass the gate ${gate.fun} within ${gate_timeout} s, since ${complaint}`;
    return { hasReturned, failure: failure ? `${failure}, and ${gated}` : gated, halts: 'gate' };
  }

  /** A minion is also `lost` when it is back without the job, as one of Salt's is after a reboot. */
  async #isStillAway(id: string): Promise<boolean> {
    return (await this.parts.store.unsettled()).some((each) => each.jid === this.job.jid && each.id === id);
  }

  /** Says what went wrong, if the minion is not back under a new daemon. */
  async #awaitRestart({ id, outcome }: StoredOutcome, atItsTurn: string | null): Promise<string | undefined> {
    const { store, presence, config } = this.parts;
    const { restart_timeout } = this.job.rollout;
    const delay = rebootDelayOf(this.job.calls) ?? 0;
    const instance = async (): Promise<string | null> => (await store.mark(startMark(id))) ?? null;
    let before = atItsTurn;
    const now = await instance();
    // A job that failed may not have come to its reboot. One that has outlived a daemon, as an upgrade of Muster does,
    // may still have its reboot ahead. Either gets a short while to leave.
    if (outcome === 'failed' || (outcome === 'returned' && now !== atItsTurn)) {
      before = now;
      const hasLeft = async (): Promise<boolean> => !presence.isPresent(id) || (await instance()) !== now;
      const seconds = delay + config.gather_job_timeout;
      if (!(await withPatience(seconds, this.stopping, (signal) => until(hasLeft, signal)))) return undefined;
    }
    const isBack = async (): Promise<boolean> => presence.isPresent(id) && (await instance()) !== before;
    if (await withPatience(delay + restart_timeout, this.stopping, (signal) => until(isBack, signal))) return undefined;
    const what = presence.isPresent(id) ? 'was expected to restart, and did not' : 'did not come back';
    return `${what} within ${restart_timeout} s`;
  }
}
