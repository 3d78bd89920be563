import { randomUUID } from 'node:crypto';
import type { MinionConfig } from '@muster/config';
import { isNobodyListening, pause } from '@muster/protocol';
import type { MoveRequest, MoveResult } from '@muster/runtime';
import { codeOf, MusterError } from '@muster/values';
import { daemonCaller } from '../daemon-socket.ts';
import { fingerprintOf } from '../keys.ts';
import { configFor, recordOf } from './records.ts';

const POLL_MS = 100;
/** Extra time after the move's timeout, in which a daemon may be reconnecting to its old master. */
const MARGIN_MS = 10_000;

const isBroken = (error: unknown): boolean => codeOf(error) === 'CONNECTION_CLOSED' || isNobodyListening(error);

/** Has the daemon move, and says how that ended, also if the daemon ends meanwhile. */
export async function askForMove(config: MinionConfig, request: MoveRequest): Promise<MoveResult> {
  const id = randomUUID();
  const daemon = daemonCaller(config, 0);
  const giveUpAt = performance.now() + request.timeout * 1000 + MARGIN_MS;
  try {
    return await daemon.call('move', { id, request });
  } catch (error) {
    if (isNobodyListening(error)) throw new MusterError('NO_DAEMON', 'No daemon is running that could move');
    if (!isBroken(error)) throw error;
  }
  for (let isUnknown = false; ; await pause(POLL_MS)) {
    const record = recordOf(config);
    if (record?.id === id)
      return {
        outcome: 'moved',
        master_finger: fingerprintOf(configFor(config, record), 'master', config.hash_type) ?? '',
      };
    // A new daemon does not take a move up again.
    if (isUnknown || performance.now() > giveUpAt)
      throw new MusterError(
        'NOT_MOVED',
        `The minion stays with ${config.master.join(', ')}. Its daemon ended during the move`,
      );
    try {
      const result = await daemon.call('move.outcome', { id });
      if (result) return result;
      isUnknown = true;
    } catch (error) {
      if (!isBroken(error)) throw error;
    }
  }
}
