import type { Socket } from 'node:net';
import { setImmediate as yieldToLoop } from 'node:timers/promises';
import { type Guest, LocalPeer, type PeerHost } from './local-peer.ts';

const MIB = 1024 * 1024;

export const LOCAL_LIMITS = {
  /** No further request of a client is taken while this much of its answers is unread. */
  unreadBytes: MIB,
  /** Nor while this much of its requests is unanswered. */
  openBytes: 256 * MIB,
  /** Answers to requests that were taken before can still add up. A client with this much unread is closed. */
  mostUnreadBytes: 384 * MIB,
  /** While all clients together have more than this unread, those that have read nothing for `idleLooks` are closed. */
  allUnreadBytes: 64 * MIB,
  lookMs: 200,
  idleLooks: 25,
  /** Past this total, a client is closed at the first check that finds it idle. */
  urgentBytes: 192 * MIB,
};
export type LocalLimits = typeof LOCAL_LIMITS;

/** The clients of one local socket, and the bound on what they have left unread together. */
export class LocalPeers implements PeerHost {
  readonly #peers = new Set<LocalPeer>();
  #unreadBytes = 0;
  #turn: Promise<void> = Promise.resolve();
  #isLooking = false;

  constructor(
    readonly limits: LocalLimits,
    private readonly onStalled: () => void,
  ) {}

  accept(socket: Socket, guest: Guest): void {
    const peer = new LocalPeer(socket, guest, this);
    this.#peers.add(peer);
    socket.on('close', () => this.#peers.delete(peer));
  }

  /** While much is unread, one request is taken in each turn of the event loop, so that the looks keep up. */
  waitForTurn(): Promise<void> | undefined {
    if (this.#unreadBytes <= this.limits.allUnreadBytes) return undefined;
    this.#turn = this.#turn.then(() => yieldToLoop());
    return this.#turn;
  }

  countUnread(peer: LocalPeer, change: number): void {
    this.#unreadBytes += change;
    if (peer.unreadBytes > this.limits.mostUnreadBytes) this.#close(peer);
    this.#lookLater();
  }

  #lookLater(): void {
    if (this.#isLooking || this.#unreadBytes <= this.limits.allUnreadBytes) return;
    this.#isLooking = true;
    // After a round of input and output, so that a stall of this process is not held against a client.
    setTimeout(() => setImmediate(() => this.#look()), this.limits.lookMs).unref();
  }

  #look(): void {
    const { allUnreadBytes, urgentBytes, idleLooks } = this.limits;
    const behind = [...this.#peers].filter(({ unreadBytes }) => unreadBytes > 0);
    for (const peer of behind.sort((one, other) => other.unreadBytes - one.unreadBytes)) {
      const patience = this.#unreadBytes > urgentBytes ? 1 : idleLooks;
      if (++peer.idleLooks > patience && this.#unreadBytes > allUnreadBytes) this.#close(peer);
    }
    this.#isLooking = false;
    this.#lookLater();
  }

  #close(peer: LocalPeer): void {
    peer.close();
    this.onStalled();
  }
}
