import type { MasterConfig } from '@muster/config';
import type { FunctionCall } from '@muster/protocol';
import { matchesExpression } from './lists.ts';

/** Why `publisher_acl_blacklist` bars a user or one of the calls, if it does. */
export function barOf(
  blacklist: MasterConfig['publisher_acl_blacklist'],
  user: string,
  calls: readonly FunctionCall[] = [],
): string | undefined {
  const [users = [], modules = []] = [blacklist.get('users'), blacklist.get('modules')];
  if (users.some((entry) => matchesExpression(entry, user))) return `publisher_acl_blacklist bars the user ${user}`;
  // In Salt a module's bare name bars nothing, although whoever wrote it meant to.
  const barred = calls.find(({ fun }) =>
    modules.some((entry) => matchesExpression(entry, fun) || fun.startsWith(`${entry}.`)),
  );
  return barred && `publisher_acl_blacklist bars the function ${barred.fun}`;
}
