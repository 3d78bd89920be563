import { createHmac, randomBytes } from 'node:crypto';
import { isAbsolute } from 'node:path';
import { ExecutionError, findUser, type Host, operand, tryQuery, valued } from '@muster/host';
import type { MinionRuntime, Observer } from '@muster/runtime';
import { KeyFile } from './key-file.ts';
import { fingerprintOf, hasFingerprint, KEY_DATA, KEY_TYPE, keyData, keyType } from './keys.ts';

export type HostKey = { readonly hostname: string; readonly enc: string; readonly key: string };

const DEFAULT_PORT = 22;

/** Nothing if there is no such user. */
export async function knownHostsFile(
  name: string | undefined,
  config: string | undefined,
): Promise<KeyFile | undefined> {
  if (name) {
    const user = await findUser(name);
    return user && KeyFile.of(user, config ?? '.ssh/known_hosts');
  }
  if (config && !isAbsolute(config)) throw new ExecutionError('without a user, config must be an absolute path');
  return new KeyFile(config ?? '/etc/ssh/ssh_known_hosts', undefined);
}

/** The name under which ssh looks a server up. */
export function hostLabel(host: string, port: number | undefined): string {
  if (/[\s#]|^[@|]/.test(host)) throw new ExecutionError(`${JSON.stringify(host)} is not a valid host name`);
  const name = operand(host, 'host name').toLowerCase();
  return port === undefined || port === DEFAULT_PORT ? name : `[${name}]:${port}`;
}

function hashed(label: string, salt: Buffer): string {
  return `|1|${salt.toString('base64')}|${createHmac('sha1', salt).update(label).digest('base64')}`;
}

/** Lines with a marker, such as `@revoked`, are no host keys and are never touched. */
function parseHostLine(line: string): HostKey | undefined {
  const [, hostname, enc = '', key = ''] =
    new RegExp(`^\\s*([^\\s#@]\\S*)\\s+(${KEY_TYPE})\\s+(${KEY_DATA})`).exec(line) ?? [];
  return hostname === undefined ? undefined : { hostname, enc, key };
}

/** The entry on a line, if it is one for this host. */
export function entryFor(label: string, line: string): HostKey | undefined {
  const entry = parseHostLine(line);
  if (!entry) return undefined;
  const salt = /^\|1\|([^|]+)\|/.exec(entry.hostname)?.[1];
  const names = entry.hostname.toLowerCase();
  const matches = salt
    ? hashed(label, Buffer.from(salt, 'base64')) === entry.hostname
    : names === label || names.split(',').includes(label);
  return matches ? entry : undefined;
}

export function entriesFor(label: string, lines: readonly string[]): HostKey[] {
  return lines.flatMap((line) => entryFor(label, line) ?? []);
}

/** Salt's shape, with None for no entries. */
export function described(entries: readonly HostKey[], algorithm: string) {
  return entries.length > 0
    ? entries.map((entry) => ({ ...entry, fingerprint: fingerprintOf(entry.key, algorithm) }))
    : null;
}

interface KeyCondition {
  readonly enc?: string | undefined;
  readonly key?: string | undefined;
  readonly fingerprint?: string | undefined;
  readonly fingerprint_hash_type: string;
}

export interface WantedHost extends KeyCondition {
  readonly port: number | undefined;
  readonly hash_known_hosts: boolean;
  readonly timeout: number;
}

export function isAcceptable(entry: HostKey, { key, enc, fingerprint, fingerprint_hash_type }: KeyCondition): boolean {
  if (key) return entry.key === key;
  if (fingerprint) return hasFingerprint(entry.key, fingerprint, fingerprint_hash_type);
  return !enc || entry.enc === keyType(enc);
}

function nameToStore(host: string, { port, hash_known_hosts }: WantedHost): string {
  const label = hostLabel(host, port);
  // A hash can stand for only one name.
  return hash_known_hosts && !/[,*?]/.test(label) ? hashed(label, randomBytes(20)) : label;
}

export async function scanHost(runtime: Observer, host: string, wanted: WantedHost): Promise<HostKey[]> {
  const { port, enc, timeout } = wanted;
  const options = [...valued('-p', port), ...valued('-t', enc && keyType(enc)), ...valued('-T', Math.ceil(timeout))];
  const { stdout } = await tryQuery(runtime, ['ssh-keyscan', ...options, '--', operand(host, 'host name')]);
  const entries = stdout.split('\n').flatMap((line) => parseHostLine(line) ?? []);
  return entries.map((entry) => ({ ...entry, hostname: nameToStore(host, wanted) }));
}

export function checkWantedHost({ key, enc }: WantedHost): void {
  if (key && !enc) throw new ExecutionError('key needs enc');
  if (key) keyData(key);
  if (enc) keyType(enc);
}

/** What `storeHost` will report. Of a key that the server has yet to show, only what it must match is known. */
export function expectedEntries(file: KeyFile, host: string, wanted: WantedHost) {
  const { key, enc, fingerprint, port, fingerprint_hash_type: algorithm } = wanted;
  const entry = { hostname: host, enc: enc ? keyType(enc) : undefined };
  return {
    old: described(entriesFor(hostLabel(host, port), file.lines()), algorithm),
    new: [key ? { ...entry, key, port } : { ...entry, fingerprint }],
  };
}

/** Stores the given key or the server's own, in place of the host's keys of the same types. */
export async function storeHost(runtime: MinionRuntime, file: KeyFile, host: string, wanted: WantedHost) {
  const { key, enc = '', port, fingerprint_hash_type: algorithm } = wanted;
  const offered = key
    ? [{ hostname: nameToStore(host, wanted), enc: keyType(enc), key }]
    : await scanHost(runtime, host, wanted);
  if (offered.length === 0) throw new ExecutionError(`${host} did not answer with a host key`);
  // A fingerprint vouches for one key, not for the others that came with it.
  const accepted = offered.filter((entry) => isAcceptable(entry, wanted));
  if (accepted.length === 0) throw new ExecutionError(`no key of ${host} has the fingerprint ${wanted.fingerprint}`);

  const [label, lines] = [hostLabel(host, port), file.lines()];
  const kept = lines.filter((line) => !accepted.some((entry) => entry.enc === entryFor(label, line)?.enc));
  const expected = expectedEntries(file, host, wanted);
  file.write(runtime.host, [...kept, ...accepted.map((entry) => `${entry.hostname} ${entry.enc} ${entry.key}`)]);
  return key ? expected : { ...expected, new: described(accepted, algorithm) };
}

export function forgetHost(host: Host, file: KeyFile, label: string): void {
  file.write(
    host,
    file.lines().filter((line) => !entryFor(label, line)),
  );
}
