import { blankable, flag, hashType, seconds } from '@muster/runtime';
import { isList, str, t } from '@muster/values';
import { accountId } from '../accounts/index.ts';
import { splitOptions } from './authorized-keys.ts';

export function keyParameters() {
  return {
    enc: t.text.defaultIfEmpty('ssh-rsa').about('The type of a bare key.'),
    comment: t.text.default(''),
    options: t
      .custom('a list of options', (value) =>
        isList(value) ? value.map((item) => str(item)) : splitOptions(str(value)),
      )
      .optional()
      .about('Such as no-pty or from="192.0.2.1".'),
    config: t.text.default('.ssh/authorized_keys').about('The file, relative to the home. It may hold %h and %u.'),
    fingerprint_hash_type: hashType.defaultIfEmpty('sha256'),
  };
}

export function hostParameters() {
  return {
    user: t.text.optional().about("Whose file it is. By default the system's file is used."),
    fingerprint: t.text.optional().about('In hexadecimal, or as SHA256:... The key is fetched and must match it.'),
    key: t.text
      .optional()
      .about('The key in base64, which is then not fetched. It needs enc, and ranks above fingerprint.'),
    port: blankable(accountId),
    enc: t.text.optional().about('The type of the key.'),
    config: blankable(t.text).about("The file, relative to the user's home."),
    hash_known_hosts: flag.default(true).about("Stores a hash in place of the host's name."),
    timeout: seconds.defaultIfEmpty(5),
    fingerprint_hash_type: hashType.defaultIfEmpty('sha256'),
  };
}
