import { blocked, type Plan } from '@muster/states';
import { findUser } from '../host/accounts.ts';

/** The plan of a state whose user does not exist yet. */
export async function withoutUser(user: string | undefined): Promise<Plan | undefined> {
  return user && !(await findUser(user)) ? blocked(`There is no user '${user}'`) : undefined;
}
