import { readFileSync } from 'node:fs';
import { connect, isIP, type Socket } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import type { MasterConfig } from '@muster/config';
import { messageOf } from '@muster/values';
import { Client } from 'ldapts';
import { AccountRefused } from '../authenticator.ts';

/** Runs `work` on a new connection, to the first server on which it succeeds or the account is refused. */
export type Directory = <T>(work: (client: Client) => Promise<T>) => Promise<T>;

function serverUrls(config: MasterConfig): URL[] {
  const server = config['auth.ldap.server'];
  const port = config['auth.ldap.port'];
  const address = `${isIP(server) === 6 ? `[${server}]` : server}${port ? `:${port}` : ''}`;
  const uris = config['auth.ldap.uri'].trim() || `${config['auth.ldap.tls'] ? 'ldaps' : 'ldap'}://${address}`;
  return uris.split(/[\s,]+/).map((uri) => {
    if (!/^ldaps?:\/\/[^/]/.test(uri) || !URL.canParse(uri)) throw new Error(`${uri} is not an ldap or ldaps URL`);
    const url = new URL(uri);
    const isSecure = url.protocol === 'ldaps:';
    if (isSecure && config['auth.ldap.starttls']) throw new Error('auth.ldap.starttls cannot be used on top of TLS');
    if (!isSecure && config['auth.ldap.tls']) throw new Error(`auth.ldap.tls is set, but ${uri} is not encrypted`);
    return url;
  });
}

export function directoryOf(config: MasterConfig): Directory {
  const urls = serverUrls(config);
  const seconds = config['auth.ldap.timeout'];
  const authorities = config['auth.ldap.ca_certs'];
  const trust = { ca: authorities && readFileSync(authorities), rejectUnauthorized: !config['auth.ldap.no_verify'] };

  async function visit<T>(url: URL, work: (client: Client) => Promise<T>): Promise<T> {
    const host = url.hostname.replace(/^\[|\]$/g, '');
    const tlsOptions: ConnectionOptions = { ...trust, host, ...(!isIP(host) && { servername: host }) };
    let socket: Socket | undefined;
    const client = new Client({
      url: url.href,
      connectTimeout: seconds * 1000,
      timeout: seconds * 1000,
      ...(url.protocol === 'ldaps:' && { tlsOptions }),
      createConnection() {
        // The library would reconnect without StartTLS, and send the password in the clear.
        if (socket) throw new Error('the connection was lost');
        socket = connect(Number(url.port || 389), host);
        return socket;
      },
    });
    let timer: NodeJS.Timeout | undefined;
    const tooLate = new Promise<never>((_resolve, reject) => {
      timer = setTimeout(() => reject(new Error(`no answer in ${seconds} s`)), seconds * 1000);
    });
    const secured = config['auth.ldap.starttls'] ? client.startTLS(tlsOptions) : Promise.resolve();
    try {
      return await Promise.race([secured.then(() => work(client)), tooLate]);
    } finally {
      clearTimeout(timer);
      const close = (): unknown => socket?.destroy();
      client.unbind().then(close, close);
    }
  }

  return async (work) => {
    const failures: string[] = [];
    for (const url of urls) {
      try {
        return await visit(url, work);
      } catch (error) {
        if (error instanceof AccountRefused) throw error;
        failures.push(`${url.host}: ${messageOf(error)}`);
      }
    }
    throw new Error(failures.join('; '));
  };
}
