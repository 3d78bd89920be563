import { type Dict, isDict, isTruthy, mergeDeep, type Plain, toValue, type Value } from '@muster/values';
import type { Change, Plan, Report, StepResult } from '../definition.ts';
import type { Outcome } from './outcome.ts';

interface Manner {
  readonly isDryRun: boolean;
  /** Called after each step, which may have changed the machine even if it failed. */
  acted(): void;
  /** The comment for what a step throws. */
  explain(error: unknown): string;
}

function reported(result: boolean | null, { comment, changes, warnings }: Report): Outcome {
  return { result, comment, warnings, changes: changes === undefined ? undefined : toValue(changes) };
}

/** Where two steps name the same key, the later one wins. */
function merged(changes: readonly Plain[]): Value | undefined {
  const values = changes.map((each) => toValue(each));
  if (values.length < 2) return values[0];
  // In place, since a plan may have a step for each of many thousand files.
  const all: Dict = new Map();
  for (const [key, later] of values.filter(isDict).flatMap((each) => [...each])) {
    const earlier = all.get(key);
    all.set(key, isDict(earlier) && isDict(later) ? mergeDeep(earlier, later) : later);
  }
  return all;
}

/** The changes that a plan expects. */
export function previewOf<Context>(plan: Plan<Context>): Value | undefined {
  if (plan.kind === 'change') return merged(plan.steps.map((step) => step.changes));
  return reported(null, plan).changes;
}

async function preview<Context>(plan: Change<Context>, context: Context): Promise<Outcome> {
  const { would, warnings, rehearse, isRehearsalFinal } = plan;
  if (!rehearse) return { result: null, comment: would, warnings, changes: previewOf(plan) };
  const { result = true, ...report } = await rehearse(context);
  const isPending = result && !isRehearsalFinal && isTruthy(toValue(report.changes ?? null));
  return reported(isPending ? null : result, report);
}

/** Stops at the first step that does not succeed. What the earlier ones changed is still reported. */
async function applySteps<Context>(plan: Change<Context>, context: Context, manner: Manner): Promise<Outcome> {
  let outcome: Outcome = { result: true, comment: plan.done, warnings: plan.warnings };
  const made: Plain[] = [];
  for (const step of plan.steps) {
    let learned: StepResult;
    try {
      learned = (await step.apply(context)) ?? {};
    } catch (error) {
      learned = { result: false, comment: manner.explain(error) };
    } finally {
      manner.acted();
    }
    const { result = true, comment = outcome.comment, warnings = outcome.warnings } = learned;
    const { changes = result === true ? step.changes : undefined } = learned;
    if (changes !== undefined) made.push(changes);
    outcome = { result, comment, warnings };
    if (result !== true) break;
  }
  return { ...outcome, changes: merged(made) };
}

/** The one place that decides whether anything is changed. */
export async function carryOut<Context>(plan: Plan<Context>, context: Context, manner: Manner): Promise<Outcome> {
  if (plan.kind === 'change') return manner.isDryRun ? preview(plan, context) : applySteps(plan, context, manner);
  if (plan.kind !== 'blocked') return reported(plan.kind === 'unchanged', plan);
  return manner.isDryRun ? reported(null, plan) : { ...reported(false, plan), changes: undefined };
}
