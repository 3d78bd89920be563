import { randomUUID } from 'node:crypto';
import { type MinionConfig, masterAddresses } from '@muster/config';
import { MusterError } from '@muster/values';
import { minionIdentity } from '../keys.ts';
import { findRoute } from './route.ts';
import { Session } from './session.ts';

/** Signs in as a caller, which gets no jobs and plays no part in presence. Each master is tried once. */
export async function signInAsCaller(config: MinionConfig): Promise<Session> {
  const identity = minionIdentity(config);
  const who = { id: config.id, role: 'caller' as const, instance: randomUUID() };
  let failure: unknown = new MusterError('INVALID_CONFIG', 'No master is configured');
  for (const master of masterAddresses(config)) {
    try {
      const route = await findRoute(config, master, 0);
      // The daemon holds the configured source ports.
      const anyPort = { ...config, source_ret_port: 0 };
      const session = new Session({
        config: anyPort,
        identity,
        who,
        route,
        patienceMs: config.auth_timeout * 1000,
        pendingMs: 0,
      });
      await session.welcomed;
      return session;
    } catch (error) {
      failure = error;
    }
  }
  throw failure;
}
