// This folder connects to PostgreSQL as libpq would, so that a URL which works for `psql` works here. This file reads
// the option `store`, with libpq's environment variables and service file, into a `Link`. `search.ts` then tries the
// link's hosts in turn. A parameter that Muster cannot obey is refused, never ignored.
import { existsSync } from 'node:fs';
import { isIP } from 'node:net';
import { homedir, userInfo } from 'node:os';
import { allowedMethods, type Method } from './authentication.ts';
import { badLink } from './failure.ts';
import { type Parameters, parametersOf } from './parameters.ts';

/** The default of libpq as distributions build it, and as it comes. */
const SOCKET_FOLDERS = { packaged: '/var/run/postgresql', plain: '/tmp' };

/** The Unix user whose name and files are the defaults. */
export interface Owner {
  readonly name: string;
  readonly home: string;
}

export interface Host {
  /** A name, an address or the folder of a socket. It is empty if there is only `address`. */
  readonly name: string;
  /** From `hostaddr`, which saves looking the name up. */
  readonly address: string;
  readonly port: number;
}

export interface Link {
  readonly parameters: Parameters;
  readonly hosts: readonly Host[];
  readonly user: string;
  readonly dbname: string;
  readonly sslmode: string;
  readonly methods: ReadonlySet<Method>;
  readonly home: string;
  readonly env: NodeJS.ProcessEnv;
}

export const isSocket = ({ name, address }: Host): boolean => address === '' && name.startsWith('/');

export function defaultSocketFolder(): string {
  return existsSync(SOCKET_FOLDERS.packaged) ? SOCKET_FOLDERS.packaged : SOCKET_FOLDERS.plain;
}

export function nameOf({ name, address, port }: Host): string {
  const shown = name || address;
  return `${isIP(shown) === 6 ? `[${shown}]` : shown}:${port}`;
}

function portOf(text: string): number {
  const port = text === '' ? 5432 : /^\s*\+?\d+\s*$/.test(text) ? Number(text) : 0;
  if (port < 1 || port > 65_535) throw badLink('each port must be a number from 1 to 65535');
  return port;
}

function hostsOf({ host, hostaddr, port = '' }: Parameters): Host[] {
  const [names = [], addresses = []] = [host, hostaddr].map((list) => (list ? list.split(',') : []));
  const ports = port.split(',').map(portOf);
  const count = addresses.length || names.length || 1;
  if (names.length > 0 && names.length !== count) throw badLink('host and hostaddr must have as many entries');
  if (ports.length > 1 && ports.length !== count) throw badLink('port must have one entry, or one for each host');
  if (addresses.some((each) => each !== '' && !isIP(each))) throw badLink('each hostaddr must be an IP address');
  if (names.some((each) => each.startsWith('@'))) throw badLink('host cannot be an abstract socket');
  return Array.from({ length: count }, (_, index) => {
    const address = addresses[index] ?? '';
    return {
      name: names[index] || (address ? '' : defaultSocketFolder()),
      address,
      port: ports[index] ?? ports[0] ?? 0,
    };
  });
}

function sslmodeOf(parameters: Parameters): string {
  const trustsSystem = parameters.sslrootcert === 'system';
  const { sslmode = trustsSystem ? 'verify-full' : 'prefer' } = parameters;
  if (trustsSystem && sslmode !== 'verify-full') throw badLink('sslrootcert=system needs sslmode=verify-full');
  if (parameters.sslnegotiation === 'direct' && !/^(require|verify)/.test(sslmode))
    throw badLink('sslnegotiation=direct needs sslmode=require, verify-ca or verify-full');
  const least = (parameters.ssl_min_protocol_version ?? 'TLSv1.2').toLowerCase();
  const most = parameters.ssl_max_protocol_version?.toLowerCase();
  if (most && most < least) throw badLink('ssl_max_protocol_version is below ssl_min_protocol_version');
  return sslmode;
}

/** Rejects with `STORE_UNUSABLE` whatever would not be obeyed. Without `owner`, that is this process's user. */
export function readLink(url: string, owner?: Owner, env: NodeJS.ProcessEnv = process.env): Link {
  const home = owner?.home ?? homedir();
  const parameters = parametersOf(url, env, home);
  const user = parameters.user || (owner?.name ?? userInfo().username);
  return {
    parameters,
    hosts: hostsOf(parameters),
    user,
    dbname: parameters.dbname || user,
    sslmode: sslmodeOf(parameters),
    methods: allowedMethods(parameters.require_auth),
    home,
    env,
  };
}
