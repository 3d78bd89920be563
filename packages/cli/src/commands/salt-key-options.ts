import { readKeyStates } from '../keys/groups.ts';
import { AUTH_OPTIONS, CLIENT_LOG_OPTIONS, CONFIG_OPTIONS, OUTPUT_OPTIONS } from '../options/common.ts';
import { flag, type Given, offering, option, read, refused, tolerated } from '../options/table.ts';

const NO_SIGNATURES = "keys are X25519 and sign nothing; give minions the master's fingerprint as master_finger";

export const KEY_ACTION_OPTIONS = {
  list: option(
    '-l, --list GROUP',
    offering(['accepted', 'unaccepted', 'rejected', 'denied', 'all'], readKeyStates),
    'list the accepted, unaccepted, rejected or denied keys, or all',
  ),
  listAll: flag('-L, --list-all', 'list all keys (the default)'),
  accept: option('-a, --accept GLOBS', read.text, 'accept the waiting keys that match'),
  acceptAll: flag('-A, --accept-all', 'accept all waiting keys'),
  reject: option('-r, --reject GLOBS', read.text, 'reject the waiting keys that match'),
  rejectAll: flag('-R, --reject-all', 'reject all waiting keys'),
  delete: option('-d, --delete GLOBS', read.text, 'delete the keys that match'),
  deleteAll: flag('-D, --delete-all', 'delete all keys'),
  print: option('-p, --print GLOBS', read.text, 'print the public keys that match'),
  printAll: flag('-P, --print-all', 'print all public keys'),
  finger: option('-f, --finger GLOBS', read.text, 'print the fingerprints of the keys that match'),
  fingerAll: flag('-F, --finger-all', 'print all fingerprints; master.pub is the one for master_finger'),
  invite: option('--invite ID', read.text, 'print the command with which one new machine joins under this id'),
  listInvitations: flag('--list-invitations', 'list the invitations that can still be used'),
  revokeInvitation: option('--revoke-invitation GLOBS', read.text, 'end the invitations that match'),
  genKeys: option('--gen-keys NAME', read.text, 'write a new key pair to NAME.pem and NAME.pub'),
};

const options = {
  ...KEY_ACTION_OPTIONS,
  expires: option('--expires TIME', read.duration, 'how long an invitation lasts, such as 15m or 2d (default: 1h)'),
  address: option('--address HOST', read.text, 'where the invited machine reaches the master'),
  genKeysDir: option('--gen-keys-dir DIR', read.text, 'folder for --gen-keys (default: the current one)'),
  includeAccepted: flag('--include-accepted', 'reject accepted keys too'),
  includeRejected: flag('--include-rejected', 'accept rejected keys too'),
  includeDenied: flag('--include-denied', 'accept or reject denied keys too'),
  includeAll: flag('--include-all', 'both --include-accepted and --include-rejected'),
  yes: flag('-y, --yes', 'do not ask'),
  quiet: flag('-q, --quiet', 'do not report changes'),
  hashType: option('--hash-type NAME', read.text, 'hash for fingerprints (default: hash_type, else sha256)'),
  user: option('-u, --user NAME', read.text, "owner of the master's files, for when it is not running"),
  keySize: option('--keysize BITS', read.count),
  rotateAesKey: tolerated('--rotate-aes-key BOOL'),
  preserveMinions: tolerated('--preserve-minions BOOL'),
  genSignature: refused('--gen-signature', NO_SIGNATURES),
  priv: refused('--priv FILE', NO_SIGNATURES),
  pub: refused('--pub FILE', NO_SIGNATURES),
  signaturePath: refused('--signature-path DIR', NO_SIGNATURES),
  autoCreate: refused('--auto-create', NO_SIGNATURES),
  ...OUTPUT_OPTIONS,
  ...CONFIG_OPTIONS,
  ...CLIENT_LOG_OPTIONS,
  ...AUTH_OPTIONS,
  // Here -l lists and -a accepts.
  logLevel: tolerated('--log-level LEVEL'),
  auth: { ...AUTH_OPTIONS.auth, names: AUTH_OPTIONS.auth.names.filter((name) => name !== '-a') },
};

export type SaltKeyOptions = Given<typeof options>;

export const SALT_KEY = {
  name: 'salt-key',
  usage: '[options]',
  summary: "List, accept, reject and delete minions' keys. Changes take effect at once.",
  options,
  examples: [
    'salt-key --invite web1',
    'salt-key -L',
    'salt-key -f web1',
    "salt-key -y -a 'web*,db1'",
    'salt-key -f master.pub',
  ],
};
