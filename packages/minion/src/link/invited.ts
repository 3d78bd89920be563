import { randomUUID } from 'node:crypto';
import { type MinionConfig, withOptions } from '@muster/config';
import { fingerprint, keyToPem } from '@muster/protocol';
import { dict } from '@muster/values';
import { minionIdentity } from '../keys.ts';
import { judgeMasterKey, verifyMasterKey } from '../master-key.ts';
import { mastersByPreference, reachFirst } from './masters.ts';
import type { SessionOptions } from './session.ts';

export interface Invited {
  /** Of the master's key by SHA-256, whatever the minion's `hash_type`. */
  readonly finger: string;
  readonly token: string;
}

/**
 * Has this minion's key accepted, and only then pins the master's. The token leaves in the handshake's last message, which
 * is written after the master's key has matched and which only that key opens. Gives the value for `master_finger`.
 */
export async function signInAsInvited(config: MinionConfig, { finger, token }: Invited): Promise<string> {
  const expecting = withOptions(config, dict({ master_finger: finger, hash_type: 'sha256', source_ret_port: 0 }));
  let remember = (): string => finger;
  const options: Omit<SessionOptions, 'route'> = {
    config: expecting,
    identity: minionIdentity(config),
    who: { id: config.id, role: 'caller', instance: randomUUID(), invitation: token },
    patienceMs: config.auth_timeout * 1000,
    pendingMs: 0,
    checkMasterKey(_config, key, vouchers) {
      judgeMasterKey(expecting, key, vouchers);
      remember = () => {
        verifyMasterKey(expecting, key, vouchers);
        return fingerprint(keyToPem('PUBLIC', key), config.hash_type);
      };
    },
  };
  const { session } = await reachFirst(mastersByPreference(config), 0, options);
  await session.welcomed;
  await session.leave();
  return remember();
}
