import { realpathSync } from 'node:fs';
import { lookThrough, runQuery, runTool } from '@muster/host';
import { applyPlan, blankable, type Plan, type PlanContext, planSteps } from '@muster/runtime';
import { previewOf } from '@muster/states';
import { type Plain, t } from '@muster/values';
import { extendedChanges } from './plans.ts';

/** The other letters that lsattr shows are the file system's own business. */
const SETTABLE = 'aAcCdDijPsStTu';

export const attrs = blankable(
  t.text.refined(`some of the letters ${SETTABLE}`, (text) => {
    const letters = [...new Set(text.replaceAll('e', ''))].sort();
    return letters.every((letter) => SETTABLE.includes(letter)) ? letters.join('') : undefined;
  }),
).about("The file's flags, as chattr spells them, such as i for immutable.");

async function flagsOf(path: string, context: PlanContext): Promise<string> {
  if (!lookThrough(path)) return '';
  const [shown = ''] = (await runQuery(context, ['lsattr', '-d', '--', realpathSync(path)])).split(' ');
  return [...shown]
    .filter((letter) => SETTABLE.includes(letter))
    .sort()
    .join('');
}

/** Adds the flags to a plan for the file. They are lifted meanwhile, since an immutable file cannot be replaced. */
export async function withFlags(plan: Plan, path: string, wanted: string, context: PlanContext): Promise<Plan> {
  if (plan.kind === 'failed' || plan.kind === 'blocked') return plan;
  const old = await flagsOf(path, context);
  if (plan.kind === 'unchanged' && old === wanted) return plan;
  const extended = (changes: Plain | undefined, attrs: Plain): Plain =>
    extendedChanges(changes, { attrs: old === wanted ? undefined : attrs });
  return planSteps(path, [
    {
      verb: 'updated',
      changes: extended(previewOf(plan), wanted),
      async apply(acting) {
        const chattr = async (sign: string, letters: string): Promise<void> => {
          if (letters !== '') await runTool(acting, ['chattr', sign + letters, realpathSync(path)]);
        };
        await chattr('-', old);
        try {
          const applied = await applyPlan(plan, acting);
          await chattr('+', wanted);
          return { changes: extended(applied.changes, { old, new: wanted }) };
        } catch (error) {
          await chattr('+', old);
          throw error;
        }
      },
    },
  ]);
}
