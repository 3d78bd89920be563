import { spawnSync } from 'node:child_process';
import { hostname, networkInterfaces } from 'node:os';

const LOOKUP_TIMEOUT_MS = 5000;
/** Names that every machine has, and so cannot tell one from another. */
const GENERIC_NAME = /^(?:$|localhost|ip6-|ipv6-|127\.|0\.0\.0\.0|::1|fe0[02]::|1\.0\.0\..*\.ip6\.arpa)/;

/** The words of the first answer. Node has no synchronous resolver, and getent follows the system's own order. */
function resolverAnswer(database: string, key: string): string[] {
  const { status, stdout } = spawnSync('getent', [database, '--', key], {
    encoding: 'utf8',
    timeout: LOOKUP_TIMEOUT_MS,
  });
  return status === 0 ? (stdout.split('\n')[0] ?? '').trim().split(/\s+/) : [];
}

/** The name that the host's own address resolves back to, or else its plain name, or else an address. */
export function hostIdentity(): string {
  const name = hostname();
  const [address] = resolverAnswer('ahosts', name);
  const [, ...names] = address === undefined ? [] : resolverAnswer('hosts', address);
  const qualified = names.find((candidate) => candidate.includes('.')) ?? names[0] ?? name;
  const specific = [qualified, name].find((candidate) => !GENERIC_NAME.test(candidate));
  if (specific !== undefined) return specific;
  const addresses = Object.values(networkInterfaces()).flatMap((list) => list ?? []);
  return addresses.find(({ internal, family }) => !internal && family === 'IPv4')?.address ?? 'localhost';
}
