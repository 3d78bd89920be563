import { spawnSync } from 'node:child_process';
import { type Dict, isDict, isList, mergeDeep, messageOf, t, traverse, type Value } from '@muster/values';
import { readConfigFile } from '../file.ts';
import { kind } from '../kinds.ts';

export interface Keyring {
  home(): string;
  readonly onDecrypted?: ((text: string) => void) | undefined;
}

const GPG_TIMEOUT_MS = 30_000;
/** One without an end is handed to gpg as well, which refuses it. */
const MESSAGE = /-----BEGIN PGP MESSAGE-----.*?(?:-----END PGP MESSAGE-----(?:\s*$)?|$)/gs;

function profileSchema() {
  const merge = t.record({
    strategy: t.oneOf(['smart', 'recurse', 'overwrite', 'none']).default('smart'),
    merge_lists: kind.flag.optional(),
    // The spelling in Salt's manual.
    merge_list: kind.flag.optional(),
  });
  return t.record({ files: kind.paths, merge: merge.optional(), gpg: kind.flag.default(false) });
}

function valuesIn(path: string): Dict {
  let values: Dict | undefined;
  try {
    values = readConfigFile(path)?.values;
  } catch (cause) {
    // The lines after the first quote the file, which holds secrets.
    throw new Error(messageOf(cause).replace(/\n.*/s, ''), { cause });
  }
  // Without it, a key might get the value that this file was meant to replace.
  if (!values) throw new Error(`${path} does not exist`);
  return values;
}

/** Waits for gpg, since a configuration is loaded before anything else runs. */
function decryptedText(message: string, { home, onDecrypted }: Keyring): string {
  const { status, stdout, stderr, error } = spawnSync('gpg', ['--homedir', home(), '--batch', '--quiet', '--decrypt'], {
    input: message.replaceAll('\\n', '\n'),
    encoding: 'utf8',
    timeout: GPG_TIMEOUT_MS,
  });
  if (status !== 0) {
    throw new Error(
      `the keys in ${home()} do not decrypt it: ${stderr?.trim().split('\n').at(-1) || messageOf(error)}`,
    );
  }
  onDecrypted?.(stdout);
  return stdout;
}

function decrypted(value: Value, keyring: Keyring): Value {
  if (typeof value === 'string') return value.replace(MESSAGE, (message) => decryptedText(message, keyring));
  if (isList(value)) return value.map((item) => decrypted(item, keyring));
  return isDict(value) ? new Map(Array.from(value, ([key, member]) => [key, decrypted(member, keyring)])) : value;
}

/** The value of a key such as `db:password` in a profile's files, of which the later are laid over the earlier. */
export function yamlValue(profile: Value, key: string, keyring: Keyring): Value | undefined {
  const { files, merge, gpg } = profileSchema().read(profile);
  const mergeLists = merge?.merge_lists ?? merge?.merge_list ?? false;
  let all: Dict = new Map();
  for (const values of files.map(valuesIn)) {
    all = merge?.strategy === 'overwrite' ? new Map([...all, ...values]) : mergeDeep(all, values, { mergeLists });
  }
  const found = traverse(all, key);
  return gpg && found !== undefined ? decrypted(found, keyring) : found;
}
