import { type Dict, t } from '@muster/values';
import type { Drift } from '../drift/drift.ts';
import type { Selection } from '../drift/standings.ts';
import { type Runner, type RunnerCall, runnerDefiner, targetParams } from './context.ts';

export interface DriftRunnerParts {
  readonly drift: Pick<Drift, 'select' | 'check' | 'report'>;
}

const defineRunner = runnerDefiner<DriftRunnerParts>();

/** A pillar template may be what calls these, so a target waits only this long for pillars that are being compiled. */
const ARRIVALS = { delimiter: ':', awaitsArrivals: true, maxWaitMs: 5000 };

const by = t
  .oneOf(['minion', 'state'])
  .default('minion')
  .about('With `state`, groups the minions that differ alike. salt-run does so unless it is given --out.');

async function answer(
  selection: Selection,
  grouping: 'minion' | 'state',
  { drift, setOutputter, setRetcode }: DriftRunnerParts & RunnerCall,
): Promise<Dict> {
  const { report, isCompliant } = await drift.report(selection, grouping);
  if (grouping === 'state') setOutputter('drift');
  if (!isCompliant) setRetcode(1);
  return report;
}

export const driftRunners: Runner<DriftRunnerParts>[] = [
  defineRunner({
    name: 'drift.report',
    summary: 'Say which minions differ from their states, how, and since when. It fails unless all are compliant.',
    example: "'web*'",
    params: targetParams,
    options: { by },
    run: async ({ tgt, tgt_type, by }, context) =>
      answer(await context.drift.select({ tgt, tgt_type, ...ARRIVALS }), by, context),
  }),
  defineRunner({
    name: 'drift.check',
    summary: 'Make a dry highstate now, and report as drift.report does. A minion that makes none is unknown.',
    example: 'role:web tgt_type=grain',
    params: targetParams,
    options: { by, timeout: t.number.optional().about('Seconds within which a minion must take the job.') },
    async run({ tgt, tgt_type, by, timeout }, context) {
      const { drift, user, origin, cause } = context;
      // The job has no owner, since an owner could read its returns unmasked without the right to run states.
      return answer(await drift.check({ tgt, tgt_type, ...ARRIVALS, timeout, user, origin, cause }), by, context);
    },
  }),
];
