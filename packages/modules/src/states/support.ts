import { blocked, change, type Plan } from '@muster/states';
import type { Plain } from '@muster/values';
import { findUser } from '../host/accounts.ts';
import { hasTool } from '../host/tool.ts';

/** The plan of a state whose user does not exist yet. */
export async function withoutUser(user: string | undefined): Promise<Plan | undefined> {
  return user && !(await findUser(user)) ? blocked(`There is no user '${user}'`) : undefined;
}

/** The plan of a state whose program is not installed yet. */
export function withoutTool(program: string): Plan | undefined {
  return hasTool(program) ? undefined : blocked(`${program} is not installed`);
}

export interface Foreseen {
  readonly subject: string;
  /** A past participle. */
  readonly verb: string;
  readonly changes: Plain;
  /** Salt's dry runs show the changes of some states and not of others. */
  readonly previewsChanges?: boolean;
}

/** A change whose report is known before it is made. */
export function foreseen({ subject, verb, changes, previewsChanges }: Foreseen, act: () => unknown): Plan {
  return change(
    { comment: `${subject} would be ${verb}`, changes: previewsChanges ? changes : undefined },
    async () => {
      await act();
      return { comment: `${subject} was ${verb}`, changes };
    },
  );
}
