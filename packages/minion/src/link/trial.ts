import { randomUUID } from 'node:crypto';
import type { MinionConfig } from '@muster/config';
import { ephemeralKeyPair, fingerprint, type KeyPair, keyToPem, type Verdict } from '@muster/protocol';
import { Subscriber } from 'zeromq';
import { judgeMasterKey, knownMasterKey } from '../master-key.ts';
import { endpointOf, type Route } from './route.ts';
import { Session } from './session.ts';
import { closeSocket, socketOptions, watchSocket } from './sockets.ts';

/** How far a sign-in came. */
export interface Trial {
  /** Present once the master has shown a key that this minion would take. */
  readonly masterKey?: { readonly fingerprint: string; readonly standing: 'known' | 'unknown' | 'successor' };
  readonly verdict?: Verdict['type'];
  /** Absent if the master has said that it needs none. */
  readonly publishPort?: number;
  /** Absent after a welcome, and where the trial stopped of its own accord. */
  readonly failure?: unknown;
}

/** Signs in as a caller and leaves, with nothing written on this machine. Without `identity` it only looks at the master's key. */
export async function trySignIn(
  config: MinionConfig,
  route: Route,
  identity: KeyPair | undefined,
  patienceMs: number,
): Promise<Trial> {
  const farEnough = new Error('The trial is over');
  let masterKey: Trial['masterKey'];
  const session = new Session({
    // The daemon holds the configured source ports.
    config: { ...config, source_ret_port: 0 },
    identity: identity ?? ephemeralKeyPair(),
    who: { id: config.id, role: 'caller', instance: randomUUID() },
    route,
    patienceMs,
    pendingMs: 0,
    checkMasterKey(_config, key, vouchers) {
      const isSuccessor = judgeMasterKey(config, key, vouchers) !== undefined;
      masterKey = {
        fingerprint: fingerprint(keyToPem('PUBLIC', key), config.hash_type),
        standing: isSuccessor ? 'successor' : config.master_finger || knownMasterKey(config) ? 'known' : 'unknown',
      };
      // A sign-in would tell the master that it may retire the only key which this minion has stored.
      if (!identity || isSuccessor) throw farEnough;
    },
  });
  const failure = await session.welcomed.catch((error: unknown) => (error === farEnough ? undefined : error));
  await session.leave();
  return { masterKey, verdict: session.verdict, publishPort: session.publishPort, failure };
}

/** Whether a ZeroMQ publisher answers there. It is sent no subscription. */
export function greetsAsPublisher(route: Route, port: number): Promise<boolean> {
  const socket = new Subscriber(socketOptions(route.address));
  return new Promise<boolean>((resolve) => {
    const fail = (): void => resolve(false);
    watchSocket(socket, endpointOf(route, port), {
      onGreeting: () => resolve(true),
      onFrame() {},
      onClose: fail,
      onError: fail,
    });
  }).finally(() => closeSocket(socket));
}
