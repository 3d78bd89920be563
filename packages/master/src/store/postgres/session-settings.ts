import { randomInt } from 'node:crypto';
import { PermanentFailure } from './link/failure.ts';
import type { Session } from './link/session.ts';

/** A few looks can agree by chance while other clients use the pooler. */
const POOLER_LOOKS = 32;

/** The settings that the cluster's guarantees rest on, each with whether a user's value can stand. */
const DEMANDS: Record<string, (setting: string) => boolean> = {
  default_transaction_isolation: (setting) => setting === 'read committed',
  synchronous_commit: (setting) => setting !== 'off',
  // These follow failover_timeout.
  idle_in_transaction_session_timeout: () => false,
  idle_session_timeout: () => false,
};

/**
 * Makes Muster's settings after the login, since a pooler refuses them as start-up options. Where the URL's `options` set
 * the same, they win if the store can work with that, and are refused if it cannot.
 */
export async function settle(session: Session, silenceMs: number): Promise<void> {
  const given = new Map<string, string>();
  if (session.route.link.parameters.options) {
    const { rows } = await session.query(`SELECT name, setting FROM pg_settings WHERE source = 'client'`);
    for (const { name, setting } of rows) given.set(name, setting);
  }
  for (const [name, isFit] of Object.entries(DEMANDS)) {
    const setting = given.get(name);
    if (setting !== undefined && !isFit(setting))
      throw new PermanentFailure(`the options of the URL or of PGOPTIONS set ${name}, which Muster must set itself`);
  }
  const limit = Math.ceil(silenceMs);
  const own = {
    jit: 'off',
    bytea_output: 'hex',
    default_transaction_isolation: 'read committed',
    idle_in_transaction_session_timeout: String(limit),
    tcp_user_timeout: String(4 * limit),
  };
  const settings = Object.entries(own).filter(([name]) => !given.has(name));
  settings.push(['search_path', ['muster', given.get('search_path')].filter(Boolean).join()]);
  await session.query(
    'SELECT set_config(name, setting, false) FROM unnest($1::text[], $2::text[]) AS _ (name, setting)',
    [settings.map(([name]) => name), settings.map(([, setting]) => setting)],
  );
}

/**
 * A pooler in transaction mode hands one server session to several clients, which would let two masters hold one lock.
 * It shows either by changing this session's process, or by giving that process to another client.
 */
export async function checkSessionIsOwn(session: Session, openAnother: () => Promise<Session>): Promise<void> {
  const processOf = async (each: Session): Promise<number> =>
    (await each.query('SELECT pg_backend_pid() AS pid')).rows[0].pid;
  const own = await processOf(session);
  if (own === session.processID) return;
  const other = await openAnother();
  try {
    const others = await processOf(other);
    for (let look = 0; look < POOLER_LOOKS; look++) {
      const [asked, expected] = randomInt(2) ? [session, own] : [other, others];
      if (others === own || (await processOf(asked)) !== expected)
        throw new PermanentFailure('its pooler shares sessions between clients. Set pool_mode = session');
    }
  } finally {
    await other.end();
  }
}
