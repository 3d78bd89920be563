import { randomBytes } from 'node:crypto';
import {
  type Connection,
  type HandshakeQueue,
  MESSAGE_LIMITS,
  ProtocolError,
  zmtpFrame,
  zmtpLeadingFrame,
  zmtpPing,
} from '@muster/protocol';
import { messageOf, t } from '@muster/values';
import { pack, unpack } from './codec.ts';
import { nonce, readEnvelope, type Sealed, type SignIn } from './envelope.ts';
import type { SaltHost } from './host.ts';
import type { Keys } from './keys.ts';
import { Pool } from './pool.ts';
import { Replays } from './replays.ts';
import type { Requests } from './requests/table.ts';
import { readMinionKey } from './rsa.ts';

const CONNECTIONS_PER_MINION = 64;
const REQUESTS_OF_A_STRANGER = 32;
/** After this much in replies, the peer must show that it has read them. */
const UNREAD_BYTES = 1024 * 1024;
const DELIMITER = /* @__PURE__ */ zmtpLeadingFrame(Buffer.alloc(0));

const request = t.record({ cmd: t.string, nonce });

interface Minion {
  readonly connections: Pool;
  readonly replays: Replays;
}

interface Peer {
  readonly connection: Connection;
  /** Set by the first request that opens with a minion's key. */
  owner?: Minion;
  requests: number;
  unreadBytes: number;
  isBusy: boolean;
}

export interface RequestPortParts {
  readonly host: SaltHost;
  readonly keys: Keys;
  readonly requests: Requests;
  readonly strangers: Pool;
  /** For work with the private key, which is slow. */
  readonly queue: HandshakeQueue;
}

/** Salt's REQ sockets. Each request stands alone, and proves its sender by opening with that minion's secret. */
export class RequestPort {
  readonly #minions = new Map<string, Minion>();

  constructor(private readonly parts: RequestPortParts) {}

  accept(connection: Connection): void {
    const { host, strangers } = this.parts;
    const peer: Peer = { connection, requests: 0, unreadBytes: 0, isBusy: false };
    // The id comes after the body, so even a large return cannot be judged before it is whole.
    Object.assign(connection.reader, {
      skipsDelimiters: true,
      maxFrameBytes: MESSAGE_LIMITS.bytes,
      onCommand: undefined,
    });
    connection.onClose = () => (peer.owner?.connections ?? strangers).remove(connection);
    connection.onMessage = (message) => {
      if (peer.isBusy) throw new ProtocolError('a Salt minion did not wait for its answer');
      if (!peer.owner && ++peer.requests > REQUESTS_OF_A_STRANGER) throw new ProtocolError('a stranger keeps asking');
      const envelope = readEnvelope(message);
      peer.isBusy = true;
      const answering =
        'signIn' in envelope ? this.#signIn(peer, envelope.signIn) : this.#answer(peer, envelope.sealed);
      answering
        .then((reply) => this.#reply(peer, reply))
        .catch((error) => {
          // Without an answer the minion asks again.
          if (connection.isOpen)
            host.log[peer.owner ? 'warn' : 'debug'](`A Salt minion's request failed: ${messageOf(error)}`);
          connection.close();
        });
    };
    strangers.add(connection, host.clock.steady());
  }

  evict(id: string): void {
    this.#minions.get(id)?.connections.closeOlderThan(Number.POSITIVE_INFINITY);
    this.#minions.delete(id);
  }

  #inTurn<T>({ connection }: Peer, work: () => T): Promise<T> {
    return new Promise((resolve, reject) =>
      this.parts.queue.add(() => {
        try {
          if (!connection.isOpen) throw new ProtocolError('the peer has gone');
          resolve(work());
        } catch (error) {
          reject(error);
        }
      }),
    );
  }

  async #signIn(peer: Peer, signIn: SignIn): Promise<Buffer> {
    const { host, keys } = this.parts;
    const pem = await this.#inTurn(peer, () => readMinionKey(signIn.pub));
    if (!pem) throw new ProtocolError('its key is not an RSA key of 2,048 to 8,192 bits');
    const state = await host.admit(signIn.id, pem, signIn.autosign_grains);
    return this.#inTurn(peer, () => keys.answerSignIn(signIn, pem, state));
  }

  async #answer(peer: Peer, sealed: Sealed): Promise<Buffer> {
    const { host, keys, requests } = this.parts;
    const { id } = sealed;
    const pem = host.acceptedKey(id);
    const box = pem ? keys.requestBox(id, pem) : undefined;
    const opened = box?.open(sealed.load);
    // Anything that it cannot open makes a minion sign in again.
    if (!pem || !box || !opened) return pack('bad load');
    const { replays } = this.#adopt(peer, id);
    const load = t.dict.read(unpack(opened));
    const { cmd, nonce } = request.read(load);
    if (requests.changesSomething(cmd) && replays.isRepeated(nonce))
      throw new ProtocolError(`a request of ${id} came twice`);
    const result = await requests.answer(id, cmd, load);
    if (host.acceptedKey(id) !== pem) throw new ProtocolError(`the key of ${id} has been removed`);
    if (cmd !== '_pillar') return pack(box.seal(result, nonce));
    return this.#inTurn(peer, () => keys.sealPillar(result, pem, nonce, sealed));
  }

  #adopt(peer: Peer, id: string): Minion {
    const { host, strangers } = this.parts;
    const minion = this.#minions.get(id) ?? {
      connections: new Pool({
        count: () => CONNECTIONS_PER_MINION,
        bytes: 2 * MESSAGE_LIMITS.bytes,
        onOverflow: () =>
          host.log.warn({ minion: id }, 'A request was cut off: this Salt minion has too much under way'),
      }),
      replays: new Replays(),
    };
    this.#minions.set(id, minion);
    if (peer.owner) return minion;
    peer.owner = minion;
    strangers.remove(peer.connection);
    minion.connections.add(peer.connection, host.clock.steady());
    return minion;
  }

  /** The protocol has no flow control, and a reply that is not read stays in the master's memory. */
  #reply(peer: Peer, reply: Buffer): void {
    const { connection } = peer;
    const send = (): void => {
      peer.isBusy = false;
      peer.unreadBytes += reply.length;
      connection.write(Buffer.concat([DELIMITER, zmtpFrame(reply)]));
    };
    if (peer.unreadBytes < UNREAD_BYTES) {
      send();
      return;
    }
    const context = randomBytes(16);
    connection.reader.onCommand = (command) => {
      if (!command.subarray(-context.length).equals(context)) return;
      connection.reader.onCommand = undefined;
      peer.unreadBytes = 0;
      send();
    };
    connection.write(zmtpPing(context));
  }
}
