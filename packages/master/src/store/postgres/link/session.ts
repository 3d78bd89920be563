import type { Socket } from 'node:net';
import { hostname } from 'node:os';
import type { Duplex } from 'node:stream';
import type { ConnectionOptions } from 'node:tls';
import pg from 'pg';
import { Authentication } from './authentication.ts';
import { PermanentFailure } from './failure.ts';
import type { Host, Link } from './link.ts';
import { passwordFor } from './password.ts';

/** One way to one server. */
export interface Route {
  readonly link: Link;
  readonly host: Host;
  /** An IP address, or the folder of a socket. */
  readonly address: string;
  readonly tls: ConnectionOptions | undefined;
}

export interface SessionParts extends Pick<pg.ClientConfig, 'types' | 'query_timeout'> {
  newSocket(route: Route): Socket;
}

/**
 * A client of `pg` that takes everything from its route. Left to itself, the library would fill gaps from the
 * environment, by other rules than libpq's.
 */
export class Session extends pg.Client {
  /** The server's process as it was named at the login. A pooler makes one up. */
  declare readonly processID: number;
  readonly authentication: Authentication;

  constructor(
    readonly route: Route,
    { newSocket, ...config }: SessionParts,
  ) {
    const { link, host, address, tls } = route;
    const { channel_binding: binding, sslnegotiation } = link.parameters;
    const canBind = tls !== undefined && binding !== 'disable';
    const authentication = new Authentication(link.methods, { isRequired: binding === 'require', isPossible: canBind });
    super({
      ...config,
      host: address,
      port: host.port,
      user: link.user,
      password() {
        authentication.checkMethod();
        return passwordFor(link, host);
      },
      ssl: tls ?? false,
      sslnegotiation: tls && sslnegotiation === 'direct' ? 'direct' : 'postgres',
      enableChannelBinding: canBind,
      stream: () => newSocket(route),
    });
    this.authentication = authentication;
    authentication.follow(this.connection);
    this.#containParser();
    // The query or the login that it concerns fails too.
    this.on('error', () => {});
  }

  /** Replaces the library's. A pooler refuses all else, so Muster's own settings are made after the login. */
  getStartupConf(): Record<string, string> {
    const { user, dbname: database, parameters } = this.route.link;
    const { options, application_name: name, fallback_application_name: fallback } = parameters;
    return {
      user,
      database,
      application_name: name || fallback || `muster ${hostname()}`,
      ...(options && { options }),
    };
  }

  /** The library throws from its `data` listener, which would end the process, at a login method that it does not know. */
  #containParser(): void {
    const connection = this.connection as pg.Connection & { attachListeners(stream: Duplex): void };
    const attach = connection.attachListeners.bind(connection);
    connection.attachListeners = (stream) => {
      attach(stream);
      const parse = stream.listeners('data').at(-1) as (bytes: Buffer) => void;
      stream.off('data', parse).on('data', (bytes: Buffer) => {
        try {
          parse(bytes);
        } catch (error) {
          if (!String(error).includes('Unknown authentication')) throw error;
          stream.destroy(
            new PermanentFailure('it asks for a login by GSSAPI or the like, which Muster does not support'),
          );
        }
      });
    };
  }
}
