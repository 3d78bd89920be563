import { type Access, type Account, absolutePath, account, ownerOf, withoutEndSlash } from '@muster/host';
import { blankable, each, flag, moot, type Observer, windowsOnly } from '@muster/runtime';
import type { Schema } from '@muster/values';

export const targetPath: Schema<string> = absolutePath.refined('an absolute path', withoutEndSlash);

export const ownership = {
  user: blankable(account),
  group: blankable(account),
  owner: blankable(account).about('Another name for user.'),
};

export function ownerFrom(
  args: { user: Account | undefined; group: Account | undefined; owner?: Account | undefined },
  context: Observer,
): Promise<Access> {
  return ownerOf(context, { user: args.user ?? args.owner, group: args.group });
}

export const windowsAccess = each('win_owner win_perms win_deny_perms win_inheritance win_perms_reset', windowsOnly);

export const env = moot('Salt discards it. saltenv names the environment.');

export const keepSource = flag.default(true).about("Keeps the source in the minion's cache.");
