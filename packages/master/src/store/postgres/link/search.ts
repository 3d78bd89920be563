// Finds the server as libpq does: each host in turn, each of its addresses, and with or without TLS as `sslmode` says.
// A server that is away or of the wrong kind leads to the next. One that refuses the login or its TLS ends the search.
import { randomInt } from 'node:crypto';
import { lookup } from 'node:dns/promises';
import type { TLSSocket } from 'node:tls';
import { codeOf, messageOf } from '@muster/values';
import pg from 'pg';
import { PermanentFailure } from './failure.ts';
import { type Host, isSocket, type Link, nameOf } from './link.ts';
import { type Route, Session, type SessionParts } from './session.ts';
import { tlsOptions } from './tls.ts';

const CANNOT_CONNECT_NOW = '57P03';
const NO_TLS = 'The server does not support SSL connections';
/** A wrong login, no such database, no permission. */
const LASTING_STATES = /^(28...|3D000|42501)$/;
/** At the login, these are about `options`. */
const BAD_OPTION_STATES = /^(42...|22023|55P02)$/;
/** PgBouncer has one state for all of its errors. */
const LASTING_AT_POOLER = /authentication failed|no such (user|database)|unsupported startup parameter|SSL required/i;

/** Whether to use TLS, at the first try and after a refusal. */
const TRIES: Record<string, boolean[]> = { disable: [false], allow: [false, true], prefer: [true, false] };

const KINDS: Record<string, { readonly holds: string; readonly otherwise: string }> = {
  'read-write': { holds: `current_setting('transaction_read_only') = 'off'`, otherwise: 'it is read-only' },
  primary: { holds: 'NOT pg_is_in_recovery()', otherwise: 'it is a standby' },
  standby: { holds: 'pg_is_in_recovery()', otherwise: 'it is no standby' },
};

export interface SearchParts extends SessionParts {
  /** For each address. */
  readonly timeoutMs: number;
  readonly signal: AbortSignal;
}

class TlsRefused extends PermanentFailure {}

export function needsAPerson(error: unknown): boolean {
  if (!(error instanceof pg.DatabaseError)) return error instanceof PermanentFailure;
  return error.code === '08P01' ? LASTING_AT_POOLER.test(error.message) : LASTING_STATES.test(error.code ?? '');
}

export async function withinTime<T>(ms: number, work: Promise<T>): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error('it does not answer')), Math.min(ms, 2 ** 31 - 1)).unref();
  });
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}

function inOrder<T>({ parameters }: Link, items: readonly T[]): T[] {
  const rest = [...items];
  return parameters.load_balance_hosts === 'random'
    ? items.flatMap(() => rest.splice(randomInt(rest.length), 1))
    : rest;
}

async function addressesOf(host: Host): Promise<string[]> {
  if (host.address || isSocket(host)) return [host.address || host.name];
  return (await lookup(host.name, { all: true, verbatim: true })).map(({ address }) => address);
}

async function logIn(session: Session, kind: string): Promise<void> {
  await session.connect().catch((error: Error & { reason?: string }) => {
    const isDistrusted = Boolean((session.connection.stream as TLSSocket).authorizationError);
    // An unchecked certificate leaves its objection on the socket too.
    const failedCheck = isDistrusted && session.route.tls?.rejectUnauthorized;
    if (failedCheck || codeOf(error)?.startsWith('ERR_SSL_')) throw new TlsRefused(error.reason ?? error.message);
    if (BAD_OPTION_STATES.test(codeOf(error) ?? '')) throw new PermanentFailure(error.message);
    throw error;
  });
  session.authentication.checkOutcome();
  const wanted = KINDS[kind];
  if (wanted && (await session.query(`SELECT WHERE ${wanted.holds}`)).rowCount === 0) throw new Error(wanted.otherwise);
}

/** `kind` is a value of `target_session_attrs`. */
export async function openSession(route: Route, kind: string, parts: SearchParts): Promise<Session> {
  parts.signal.throwIfAborted();
  const session = new Session(route, parts);
  try {
    await withinTime(parts.timeoutMs, logIn(session, kind));
    return session;
  } catch (error) {
    session.connection.stream.destroy();
    throw error;
  }
}

function routeTo(link: Link, host: Host, address: string, usesTls: boolean): Route {
  try {
    return { link, host, address, tls: usesTls ? tlsOptions(link, host) : undefined };
  } catch (error) {
    throw new TlsRefused(messageOf(error));
  }
}

/** Gives the session, or the errors of the tries. */
async function visit(
  link: Link,
  host: Host,
  address: string,
  kind: string,
  parts: SearchParts,
): Promise<Session | unknown[]> {
  const tries = isSocket(host) ? [false] : (TRIES[link.sslmode] ?? [true]);
  const errors: unknown[] = [];
  for (const usesTls of tries) {
    try {
      return await openSession(routeTo(link, host, address, usesTls), kind, parts);
    } catch (error) {
      if (messageOf(error) === NO_TLS) {
        if (tries.length === 1) errors.push(new PermanentFailure(`it offers no TLS, and sslmode is ${link.sslmode}`));
        continue;
      }
      errors.push(error);
      const wasReset = usesTls && codeOf(error) === 'ECONNRESET';
      const wasRefused = error instanceof pg.DatabaseError && needsAPerson(error) && error.code !== '3D000';
      if (!(error instanceof TlsRefused || wasRefused || wasReset)) break;
    }
  }
  return errors;
}

const endsSearch = (error: unknown): boolean =>
  error instanceof PermanentFailure || (error instanceof pg.DatabaseError && error.code !== CANNOT_CONNECT_NOW);

/** Rejects with what each host said, as `PermanentFailure` if waiting will not help. */
export async function findServer(link: Link, parts: SearchParts): Promise<Session> {
  const { target_session_attrs: wanted = 'any' } = link.parameters;
  const hosts = inOrder(link, link.hosts);
  const reasons = new Set<string>();
  const note = (host: Host, error: unknown): unknown =>
    reasons.add(`${hosts.length > 1 ? `${nameOf(host)}: ` : ''}${messageOf(error) || codeOf(error)}`);
  const failure = (isLasting: boolean): Error => new (isLasting ? PermanentFailure : Error)([...reasons].join('; '));
  for (const kind of wanted === 'prefer-standby' ? ['standby', 'any'] : [wanted]) {
    for (const host of hosts) {
      const addresses = await withinTime(parts.timeoutMs, addressesOf(host)).catch((error) => void note(host, error));
      for (const address of inOrder(link, addresses ?? [])) {
        const outcome = await visit(link, host, address, kind, parts);
        if (outcome instanceof Session) return outcome;
        for (const error of outcome) note(host, error);
        if (endsSearch(outcome.at(-1))) throw failure(outcome.every(needsAPerson));
      }
    }
  }
  throw failure(false);
}
