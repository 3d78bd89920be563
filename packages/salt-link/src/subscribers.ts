import type { Connection, HandshakeQueue } from '@muster/protocol';
import { messageOf, type Value } from '@muster/values';
import type { Box } from './box.ts';
import type { SaltHost } from './host.ts';
import type { Pool } from './pool.ts';
import { type ProbeAnswer, readAnswer } from './probe.ts';
import { SaltSession } from './session.ts';
import { type Publishing, Subscriber } from './subscriber.ts';

const START_EVENT_WAIT_MS = 15_000;

/** Finds out who is behind each publish connection: whoever returns the probe that was sent on that one alone. */
export class Subscribers {
  readonly #publishing: Publishing;
  readonly #nameless = new Set<Subscriber>();
  readonly #sessions = new Map<string, SaltSession>();
  readonly #awaitingPresence = new Map<string, { dueAt: number; act(): Promise<unknown> }>();

  constructor(
    private readonly host: SaltHost,
    private readonly strangers: Pool,
    box: Box,
    queue: HandshakeQueue,
  ) {
    let serial = 0;
    this.#publishing = { host, box, queue, probes: new Map(), nextSerial: () => ++serial };
  }

  accept(connection: Connection, topic: Buffer): void {
    const subscriber = new Subscriber(connection, topic.length > 0, this.#publishing);
    connection.onMessage = () => {};
    connection.onClose = () => {
      const { session } = subscriber;
      subscriber.forgetProbes();
      this.strangers.remove(connection);
      this.#nameless.delete(subscriber);
      if (session && this.#sessions.get(session.who.id) === session) this.#sessions.delete(session.who.id);
      session?.end('closed');
    };
    this.#nameless.add(subscriber);
    this.strangers.add(connection, this.host.clock.steady());
    subscriber.probe();
  }

  takeAnswer(id: string, jid: string, value: Value): void {
    const { subscriber, sentAt = 0, sentBytes = 0 } = this.#publishing.probes.get(jid) ?? {};
    if (!subscriber) return;
    this.#publishing.probes.delete(jid);
    subscriber.noteRead(sentBytes);
    if (subscriber.session?.who.id === id) subscriber.session.takeAnswer(sentAt, readAnswer(value));
    else if (this.#nameless.delete(subscriber)) {
      this.#name(subscriber, id, sentAt, readAnswer(value)).catch((error) => {
        this.host.log.warn({ minion: id }, `A Salt minion was not taken in: ${messageOf(error)}`);
        subscriber.connection.close();
      });
    }
  }

  noteReturn(id: string, jid: string): void {
    this.#sessions.get(id)?.noteReturn(jid);
  }

  /** Whether this is the environment of the pillar that the minion holds. One that is not present yet is fetching that. */
  isOwnPillarenv(id: string, pillarenv: string | undefined): boolean {
    const session = this.#sessions.get(id);
    return !session || pillarenv === undefined || pillarenv === session.pillarenv;
  }

  /** A reactor that answers a minion's start with a job must find the minion present. */
  whenPresent(id: string, act: () => Promise<unknown>): void {
    this.#awaitingPresence.set(id, { dueAt: this.host.clock.steady() + START_EVENT_WAIT_MS, act });
    if (this.#sessions.has(id)) this.#release(id);
  }

  tick(now: number): void {
    for (const subscriber of this.#nameless) if (now >= subscriber.nextProbeAt) subscriber.probe();
    for (const [id, { dueAt }] of this.#awaitingPresence) if (now >= dueAt) this.#release(id);
  }

  async #name(subscriber: Subscriber, id: string, sentAt: number, { running, ...own }: ProbeAnswer): Promise<void> {
    const session = new SaltSession(id, running, own.pillarenv, subscriber, this.host);
    subscriber.session = session;
    const isOpen = await this.host.open(session, own, (presence) => {
      session.presence = presence;
      session.heard(sentAt);
    });
    // A clone. Its connection is dropped as a stranger's, and it is asked again when it comes back.
    if (!isOpen) return;
    this.strangers.remove(subscriber.connection);
    this.#sessions.set(id, session);
    this.#release(id);
  }

  #release(id: string): void {
    const waiting = this.#awaitingPresence.get(id);
    this.#awaitingPresence.delete(id);
    waiting
      ?.act()
      .catch((error) => this.host.log.warn({ minion: id }, `Its start was not announced: ${messageOf(error)}`));
  }
}
