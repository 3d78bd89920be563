import { randomUUID } from 'node:crypto';
import type { MinionConfig } from '@muster/config';
import type { Dict } from '@muster/values';
import { minionIdentity } from '../keys.ts';
import { mastersByPreference, reachFirst } from './masters.ts';
import { autosignGrains, type Session } from './session.ts';

/** Signs in as a caller, which gets no jobs and plays no part in presence. Each master that answers is asked once. */
export async function signInAsCaller(config: MinionConfig, grains?: Dict): Promise<Session> {
  const options = {
    // The daemon holds the configured source ports.
    config: { ...config, source_ret_port: 0 },
    identity: minionIdentity(config),
    who: {
      id: config.id,
      role: 'caller' as const,
      instance: randomUUID(),
      grains: grains && autosignGrains(config, grains),
    },
    patienceMs: config.auth_timeout * 1000,
    pendingMs: 0,
  };
  let refusal: unknown;
  for (let masters = mastersByPreference(config); masters.length > 0; ) {
    const { session, master } = await reachFirst(masters, 0, options).catch((error) =>
      Promise.reject(refusal ?? error),
    );
    try {
      await session.welcomed;
      return session;
    } catch (error) {
      refusal = error;
      masters = masters.filter((other) => other !== master);
    }
  }
  throw refusal;
}
