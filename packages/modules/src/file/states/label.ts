import { realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { lookThrough } from '@muster/host';
import { blankable, type Plan, type PlanContext, planChange, type Step } from '@muster/runtime';
import { failed } from '@muster/states';
import { str, t } from '@muster/values';
import { LABEL_PARTS, type Label, labelText, parseLabel, setLabel } from '../selinux.ts';
import { unlessBlocked } from './plans.ts';

export const selinux = blankable(
  t.dict.refined<Label>('a dictionary of seuser, serole, setype and serange', (given) => {
    const parts = [...given].filter(([, value]) => value !== null && value !== '');
    const isKnown = parts.every(([key]) => LABEL_PARTS.some((part) => key === `se${part}`));
    return isKnown ? Object.fromEntries(parts.map(([key, value]) => [str(key).slice(2), str(value)])) : undefined;
  }),
).about("The file's SELinux label, as seuser, serole, setype and serange. The policy gets it too.");

/** Such as `Type: etc_t`, a line for each part. */
function shown(label: Label, parts: readonly (keyof Label)[]): string {
  return parts.map((part) => `${part.charAt(0).toUpperCase()}${part.slice(1)}: ${label[part]}\n`).join('');
}

const nearestExisting = (path: string): string => (lookThrough(path) ? path : nearestExisting(dirname(path)));

/** Adds an SELinux label to a plan for the file. */
export async function withLabel(plan: Plan, path: string, wanted: Label, context: PlanContext): Promise<Plan> {
  if (plan.kind === 'failed' || plan.kind === 'blocked' || Object.keys(wanted).length === 0) return plan;
  const compare = (text = '') => {
    const held = parseLabel(text);
    const parts = LABEL_PARTS.filter((part) => wanted[part] !== undefined && wanted[part] !== held[part]);
    return { held, report: parts.length > 0 ? { Old: shown(held, parts), New: shown(wanted, parts) } : undefined };
  };
  // A new file starts with the label of its folder.
  const text = await labelText(context, nearestExisting(path));
  if (text === undefined)
    return failed(`${path} cannot have an SELinux label: the machine or its file system has none`);
  const expected = compare(text).report;
  if (plan.kind === 'unchanged' && !expected) return plan;
  const labelling: Step = {
    changes: { selinux: expected },
    async apply(acting) {
      // A file that has been replaced may have another label than before.
      const { held, report } = compare(await labelText(acting, path));
      // A rule of the policy must name a type.
      if (report) await setLabel(acting, realpathSync(path), { type: held.type, ...wanted }, true);
      return { changes: { selinux: report } };
    },
  };
  const steps = [...(plan.kind === 'change' ? plan.steps : []), labelling];
  return unlessBlocked(
    expected && !context.host.hasTool('semanage') ? 'semanage is not installed' : undefined,
    planChange({ would: `${path} would be updated`, done: `${path} was updated` }, ...steps),
  );
}
