import { type Dict, isTruthy, type Schema, t, type Value } from '@muster/values';
import { NotSupportedError } from '../../errors.ts';
import { type Access, type Account, account, ownerOf } from '../../files/access.ts';
import { blankable, optionalText } from '../../files/parameters.ts';
import { absolutePath, withoutEndSlash } from '../../files/paths.ts';
import { flag, unused } from '../../parameters.ts';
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
  verify_ssl: flag.default(true).about("Checks the server's certificate."),
  proxy: optionalText.about("The proxy for downloads, in place of the minion's."),
};

const signatureOption = t.any.optional().about('Not supported: the state fails rather than skip the check.');

export const signatures = {
  signature: signatureOption,
  source_hash_sig: signatureOption,
  signed_by_any: signatureOption,
  signed_by_all: signatureOption,
};

export function refuseSignatures(args: Record<keyof typeof signatures, Value | undefined>): void {
  const { signature, source_hash_sig, signed_by_any, signed_by_all } = args;
  if ([signature, source_hash_sig, signed_by_any, signed_by_all].some((value) => isTruthy(value ?? null))) {
    throw new NotSupportedError('checking a GPG signature');
  }
}

export const windowsOnly = {
  win_owner: unused,
  win_perms: unused,
  win_deny_perms: unused,
  win_inheritance: unused,
  win_perms_reset: unused,
};

export interface Templating {
  readonly template: string | undefined;
  readonly context: Dict | undefined;
  readonly defaults: Dict | undefined;
}
