import { type DriftByState, driftByState, type JobResult, type MinionDrift, minionDrift } from '@muster/protocol';
import { type Dict, isDict, MusterError, str } from '@muster/values';
import type { CallRequest, TargetRequest } from './requests.ts';

type Target = Omit<TargetRequest, 'delimiter'>;

interface Runners {
  runner(call: CallRequest): Promise<{ result?: JobResult }>;
}

const EVERY_MINION: Target = { tgt: '*' };

function byMinion(report: Dict): Map<string, MinionDrift> {
  return new Map([...report].map(([id, entry]) => [str(id), minionDrift.read(entry)]));
}

/** Calls the `drift` runners. Each method rejects with the code `EXECUTION_FAILED` if the target is malformed or matches nobody. */
export class DriftClient {
  constructor(private readonly client: Runners) {}

  /** What the last whole highstate of each minion has found. */
  async report(target = EVERY_MINION): Promise<Map<string, MinionDrift>> {
    return byMinion(await this.#run('drift.report', target));
  }

  /** The same, with the minions grouped that differ alike. */
  async byState(target = EVERY_MINION): Promise<DriftByState> {
    return driftByState.read(await this.#run('drift.report', target, 'state'));
  }

  /** Makes a dry highstate, and reports when it has ended. A minion that has made none is `unknown`. */
  async check(target = EVERY_MINION): Promise<Map<string, MinionDrift>> {
    return byMinion(await this.#run('drift.check', target));
  }

  async #run(fun: string, { tgt, tgt_type = 'glob' }: Target, by = 'minion'): Promise<Dict> {
    const { result } = await this.client.runner({ fun, arg: [tgt], kwarg: { tgt_type, by } });
    const report = result?.return ?? null;
    if (!isDict(report)) throw new MusterError('EXECUTION_FAILED', str(report));
    return report;
  }
}
