import { findUser, forgetObservations } from '@muster/host';
import {
  type Applied,
  blocked,
  type Change,
  type Comments,
  carryOut,
  failed,
  type Plan as PlanFor,
  type Step as StepFor,
  unchanged,
} from '@muster/states';
import { messageOf } from '@muster/values';
import type { FunctionContext, Observer, PlanContext } from './context.ts';

export type Plan = PlanFor<FunctionContext>;
export type Step = StepFor<FunctionContext>;

export interface NamedStep extends Step {
  /** A past participle, which completes "would be" and "was": `mounted`, or `written to /etc/fstab`. */
  readonly verb: string;
}

/** A plan whose comments are the state's own. */
export function planChange(comments: Comments, ...steps: Step[]): Change<FunctionContext> {
  return { kind: 'change', ...comments, steps };
}

/** A plan whose comments are made of its steps' verbs, each once. Without any step, nothing changes and `otherwise` says so. */
export function planSteps(
  subject: string,
  candidates: readonly (NamedStep | undefined)[],
  otherwise = `${subject} is as it should be`,
): Plan {
  const steps = candidates.filter((step) => step !== undefined);
  if (steps.length === 0) return unchanged(otherwise);
  const verbs = [...new Set(steps.map(({ verb }) => verb))].join(' and ');
  return planChange({ would: `${subject} would be ${verbs}`, done: `${subject} was ${verbs}` }, ...steps);
}

/** Marks a plan whose steps every run takes, even on a machine that is as it should be. */
export function routine<P extends Plan>(plan: P, isRoutine = true): P {
  return isRoutine && plan.kind === 'change' ? { ...plan, cause: 'routine' } : plan;
}

/** The step, with the state's own comment for what it throws. */
export function explained({ changes, apply }: Step, commentFor: (reason: string) => string): Step {
  return {
    changes,
    async apply(context) {
      try {
        return await apply(context);
      } catch (error) {
        return { result: false, comment: commentFor(messageOf(error)) };
      }
    },
  };
}

async function takeUp(plan: Plan, context: FunctionContext, isDryRun: boolean): Promise<Applied> {
  const explain = (error: unknown): never => {
    throw error;
  };
  const outcome = await carryOut(plan, context, { isDryRun, acted: () => forgetObservations(context), explain });
  // A step that returned no `changes` would be taken to have made those that it expected.
  return { ...outcome, changes: outcome.changes ?? {} };
}

/** Carries out a plan that a function or a step has made. What a step throws is thrown on. */
export const applyPlan = (plan: Plan, context: FunctionContext): Promise<Applied> => takeUp(plan, context, false);

/** What a dry run says of a plan that `rehearse` has made. */
export const previewPlan = (plan: Plan, context: FunctionContext): Promise<Applied> => takeUp(plan, context, true);

/** For what is more often mistyped than made by an earlier state. It fails a dry run too, unless the state requires another. */
export function unlessSupplied({ run }: PlanContext, problem: string): Plan {
  return run.required().length > 0 ? blocked(problem) : failed(problem);
}

/** The plan of a state whose user does not exist yet. */
export async function withoutUser(user: string | undefined): Promise<Plan | undefined> {
  return user && !(await findUser(user)) ? blocked(`There is no user '${user}'`) : undefined;
}

/** The plan of a state whose program is not installed yet. */
export function withoutTool({ host }: Observer, program: string): Plan | undefined {
  return host.hasTool(program) ? undefined : blocked(`${program} is not installed`);
}
