import { admitsUsers, type MasterConfig, masterPaths } from '@muster/config';
import type { Greeting } from '@muster/protocol';
import { codeOf, MusterError, messageOf } from '@muster/values';
import { MasterConnection } from './connection.ts';

/** Goes through the socket that is open to every user, where the greeting says whose access list holds. */
export async function openAsUser(
  config: MasterConfig,
  patienceMs: number,
  greeting: Greeting,
): Promise<MasterConnection> {
  const connection = new MasterConnection(masterPaths(config).userSocket, patienceMs, greeting);
  await connection.open();
  return connection;
}

/** The master's owner gets its own socket. `greetingOfOthers` is called only for any other user. */
export async function openAsCurrentUser(
  config: MasterConfig,
  patienceMs: number,
  greetingOfOthers: () => Greeting = () => ({}),
): Promise<MasterConnection> {
  const connection = new MasterConnection(masterPaths(config).controlSocket, patienceMs);
  try {
    await connection.open();
    return connection;
  } catch (denial) {
    if (codeOf(denial) !== 'PERMISSION_DENIED') throw denial;
    // Tried in any case, since the access lists may be in a file that this user cannot read.
    return openAsUser(config, patienceMs, greetingOfOthers()).catch((error: unknown) => {
      if (codeOf(error) !== 'MASTER_UNAVAILABLE' || admitsUsers(config)) throw error;
      throw new MusterError('PERMISSION_DENIED', `${messageOf(denial)}. Others need an entry in publisher_acl`);
    });
  }
}
