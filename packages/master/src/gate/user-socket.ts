// The local socket that every user of the machine can open. It exists only with `publisher_acl` or `external_auth`.
import type { Socket } from 'node:net';
import { type Logger, LossLog } from '@muster/config';
import {
  commandMethods,
  forwarding,
  type Guest,
  LOCAL_LIMITS,
  LocalPeers,
  type LocalServer,
  MESSAGE_LIMITS,
  responderFor,
  serveSocket,
  userMethods,
} from '@muster/protocol';
import { MusterError } from '@muster/values';
import type { Standing } from './doorkeeper.ts';
import type { Doors } from './doors.ts';
import { type Gated, gate } from './gate.ts';
import { Quota } from './quota.ts';

const CONNECTIONS = { each: 128, all: 1024 };
const GREETING_BYTES = 16 * 1024;
/** Long enough for a slow check of a password. */
const GREETING_MS = 120_000;
const LIMITS = { ...LOCAL_LIMITS, openBytes: 4 * 1024 * 1024 };

/** `sizes` has the size of the latest request on each of this user's connections. */
function guestFor(socket: Socket, uid: number, sizes: Map<Socket, number>, doors: Doors, log: Logger): Guest {
  const closed = new AbortController();
  const parts = doors.gateParts(closed.signal);
  const deadline = setTimeout(() => socket.destroy(), GREETING_MS).unref();
  socket.on('close', () => {
    clearTimeout(deadline);
    closed.abort();
  });
  let standing: Standing | undefined;
  let hasGreeted = false;
  async function call(name: keyof Gated, params: unknown): Promise<never> {
    if (!standing) throw new MusterError('NOT_LOGGED_IN', 'user.greet must succeed first');
    return gate(await standing(), parts)[name](params as never) as never;
  }
  const respond = responderFor<typeof userMethods, AbortSignal>({
    table: userMethods,
    onFault: (err, method) => log.error({ err, method }, "A user's request failed"),
    handlers: {
      ...forwarding(commandMethods, { call }),
      async 'user.greet'(greeting) {
        if (hasGreeted) throw new MusterError('INVALID_VALUE', 'A connection takes one greeting');
        hasGreeted = true;
        const admitted = await doors.keeper.admit({ uid, door: 'local' }, greeting);
        standing = admitted.standing;
        clearTimeout(deadline);
        return { user: (await standing()).user, token: admitted.token };
      },
    },
  });
  return {
    respond,
    takes(bytes) {
      sizes.set(socket, bytes);
      const together = [...sizes.values()].reduce((sum, size) => sum + size, 0);
      return standing ? together <= MESSAGE_LIMITS.bytes : bytes <= GREETING_BYTES;
    },
  };
}

export function listenForUsers(path: string, doors: Doors, log: Logger): Promise<LocalServer> {
  const troubles = new LossLog<'stalled' | 'surplus'>((count) =>
    log.warn(
      `On ${path}, ${count('surplus')} connections were refused as too many, and ${count('stalled')} that had stopped reading were closed`,
    ),
  );
  const peers = new LocalPeers(LIMITS, () => troubles.add({ stalled: 1 }));
  const quota = new Quota(CONNECTIONS);
  const accept = (socket: Socket): void => {
    const uid = doors.credentialsOf(socket)?.uid;
    const sizes = uid === undefined ? undefined : quota.admit(socket, uid);
    if (uid !== undefined && sizes) {
      peers.accept(socket, guestFor(socket, uid, sizes, doors, log));
    } else {
      troubles.add({ surplus: 1 });
      socket.destroy();
    }
  };
  return serveSocket(path, accept, { isShared: true });
}
