import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ExecutionError, type Host, withoutCredentials } from '@muster/host';
import { type Observer, readSource } from '@muster/runtime';
import { keyId, keyring, type PublicKey, readPublicKeys } from './openpgp.ts';

const TRUSTED_FILE = '/etc/apt/trusted.gpg';
const TRUSTED_FOLDER = '/etc/apt/trusted.gpg.d';
const HKP_PORT = 11371;

export interface KeySource {
  readonly key_url?: string | undefined;
  readonly key_text?: string | undefined;
  readonly keyid?: readonly string[] | undefined;
  readonly keyserver?: string | undefined;
  readonly saltenv?: string | undefined;
  readonly proxy?: string | undefined;
}

export function keyserverUrl(server: string, id: string): string {
  const [, scheme = 'hkp', host = ''] = /^(?:(\w+):\/\/)?([^/]*)/.exec(server) ?? [];
  const port = scheme === 'hkp' && !/:\d+$/.test(host) ? `:${HKP_PORT}` : '';
  return `${scheme.replace('hkp', 'http')}://${host}${port}/pks/lookup?op=get&options=mr&search=0x${id}`;
}

function keysIn(data: Buffer | undefined, place: string): PublicKey[] {
  if (!data) throw new ExecutionError(`${withoutCredentials(place)} does not exist`);
  const keys = readPublicKeys(data);
  if (keys.length === 0) throw new ExecutionError(`${withoutCredentials(place)} holds no OpenPGP public key`);
  return keys;
}

export async function fetchKeys(runtime: Observer, source: KeySource): Promise<PublicKey[]> {
  const { key_url, key_text, keyid = [], keyserver, saltenv, proxy } = source;
  if (key_text) return keysIn(Buffer.from(key_text), 'key_text');
  if (key_url) return keysIn(await readSource(runtime, key_url, saltenv, { proxy }), key_url);
  const keys: PublicKey[] = [];
  for (const id of keyid.map(keyId)) {
    if (!keyserver) throw new ExecutionError('keyid needs a keyserver');
    const url = keyserverUrl(keyserver, id);
    // The answer may have come over plain HTTP, so only the key that was asked for is taken from it.
    const offered = keysIn(await readSource(runtime, url, saltenv, { proxy }), url);
    const matching = offered.filter(({ fingerprint }) => fingerprint.endsWith(id));
    if (matching.length !== 1)
      throw new ExecutionError(`${keyserver} has ${matching.length} primary keys with the id ${id}`);
    keys.push(...matching);
  }
  return keys;
}

export function keysAt(path: string): PublicKey[] {
  return existsSync(path) ? readPublicKeys(readFileSync(path)) : [];
}

/** apt reads keyrings as an unprivileged user, and tells their format by the extension. */
async function writeKeyring(host: Host, path: string, keys: readonly PublicKey[]): Promise<void> {
  host.createFolders(dirname(path), 0o755);
  await host.replaceFile(path, keyring(keys, path.endsWith('.asc')), { mode: 0o644 });
}

/** Without a keyring of their own, the keys are trusted for every repository. */
export async function storeKeys(host: Host, keys: readonly PublicKey[], path: string | undefined): Promise<void> {
  if (path !== undefined) return writeKeyring(host, path, keys);
  for (const key of keys) await writeKeyring(host, join(TRUSTED_FOLDER, `${key.fingerprint}.gpg`), [key]);
}

function isAmong(ids: readonly string[], { fingerprint }: PublicKey): boolean {
  return ids.some((id) => fingerprint.endsWith(keyId(id)));
}

/** The keyrings that hold one of these keys: those in `folder`, or else those that are trusted for every repository. */
export function keyringsWith(ids: readonly string[], folder?: string): string[] {
  const place = folder ?? TRUSTED_FOLDER;
  const parts = existsSync(place) ? readdirSync(place).filter((name) => /\.(gpg|asc)$/.test(name)) : [];
  const paths = [...(folder ? [] : [TRUSTED_FILE]), ...parts.map((name) => join(place, name))];
  return paths.filter((path) => keysAt(path).some((key) => isAmong(ids, key)));
}

export async function distrustKeys(host: Host, ids: readonly string[], folder?: string): Promise<void> {
  for (const path of keyringsWith(ids, folder)) {
    const others = keysAt(path).filter((key) => !isAmong(ids, key));
    await (others.length > 0 ? writeKeyring(host, path, others) : host.fs.promises.rm(path));
  }
}
