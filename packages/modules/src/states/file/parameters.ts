import { type Dict, type Schema, t } from '@muster/values';
import { type Access, type Account, account, ownerOf } from '../../files/access.ts';
import { optionalText, verifySsl } from '../../files/parameters.ts';
import { absolutePath, withoutEndSlash } from '../../files/paths.ts';
import { blankable, each, flag, moot, windowsOnly } from '../../parameters.ts';
import type { StateContext } from '../define.ts';

export const targetPath: Schema<string> = absolutePath.refined('an absolute path', withoutEndSlash);

export const ownership = {
  user: blankable(account),
  group: blankable(account),
  owner: blankable(account).about('Another name for user.'),
};

export function ownerFrom(
  args: { user: Account | undefined; group: Account | undefined; owner?: Account | undefined },
  context: StateContext,
): Promise<Access> {
  return ownerOf(context, { user: args.user ?? args.owner, group: args.group });
}

export const templating = {
  template: optionalText.about('The engine that renders the source: jinja.'),
  context: blankable(t.dict).about('Variables for the template, which override defaults.'),
  defaults: blankable(t.dict).about('Variables for the template.'),
};

export const verification = {
  source_hash: optionalText.about('The checksum of a download, or the address of a file that lists it.'),
  source_hash_name: optionalText.about('The name to look for in the file of checksums.'),
  skip_verify: flag.default(false).about('Accepts a download without a checksum.'),
  use_etag: flag.default(false).about('Accepts a download without a checksum, and fetches it on every run.'),
  verify_ssl: verifySsl,
  proxy: optionalText.about("The proxy for downloads, in place of the minion's."),
};

export const windowsAccess = each('win_owner win_perms win_deny_perms win_inheritance win_perms_reset', windowsOnly);

export const env = moot('Salt discards it. saltenv names the environment.');

export const keepSource = flag.default(true).about("Keeps the source in the minion's cache.");

export interface Templating {
  readonly template: string | undefined;
  readonly context: Dict | undefined;
  readonly defaults: Dict | undefined;
}
