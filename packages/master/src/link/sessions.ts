// This folder is the master's side of its connections to minions. `listener.ts` accepts connections on the two ports,
// and holds each to tight limits while it is a stranger, which means that it has not signed in. `peer.ts` reads one
// connection, when `inbox.ts` gives it a turn. `sign-in.ts` runs the handshake and checks the key, which gives a session.
// A session may call only the methods in `minion-methods.ts`. This file keeps all sessions, sends the heartbeats of
// daemons, and reports their echoes to presence. Salt's own minions come in through `salt-host.ts`.
import type { Logger } from '@muster/config';
import {
  type Connection,
  type Ending,
  type Introduction,
  type MinionSession,
  ProtocolError,
  pause,
  type Requester,
  type Responder,
  type SessionKeys,
} from '@muster/protocol';
import type { SaltPresence } from '@muster/salt-link';
import type { Clock } from '../clock.ts';
import { LinkWatch } from '../presence/link-watch.ts';
import type { Presence } from '../presence/presence.ts';
import { Intake } from './intake.ts';
import { Session } from './session.ts';

/** A daemon that is not present this long after signing in never will be. */
const SUBSCRIBE_SECONDS = 30;
const PROBE_MS = 1000;
const PROBE_STEP_MS = 20;
const SUBSCRIBE = 1;

export class Sessions {
  readonly #daemons = new Map<string, MinionSession>();
  readonly #callers = new Map<string, Set<Session>>();
  readonly #byUnusedToken = new Map<string, { session: Session; requester: Connection }>();
  /** For the daemons that have subscribed in Muster's own protocol. */
  readonly #watches = new Map<MinionSession, LinkWatch>();
  readonly #intake = new Intake();
  readonly #subscribeListeners: ((session: MinionSession) => void)[] = [];

  constructor(
    private readonly presence: Presence,
    private readonly clock: Clock,
    private readonly log: Logger,
  ) {
    // The minion may still believe in its session. Closing it makes the minion sign in again, and reconcile.
    presence.onLoss((id) => {
      const session = this.#daemons.get(id);
      if (session?.isSubscribed) session.end('dismissed');
    });
  }

  get daemonCount(): number {
    return this.#daemons.size;
  }

  callerCount(id: string): number {
    return this.#callers.get(id)?.size ?? 0;
  }

  daemon(id: string): MinionSession | undefined {
    return this.#daemons.get(id);
  }

  /** A daemon can now be sent jobs. */
  onSubscribe(listener: (session: MinionSession) => void): void {
    this.#subscribeListeners.push(listener);
  }

  /** A daemon's new session takes the place of its old one, and presence sees no gap. */
  open(who: Introduction, keys: SessionKeys, requester: Connection, respond: Responder<Requester>): Session {
    const session = new Session(who, this.clock.steady(), keys, requester, {
      respond,
      intake: this.#intake,
      onExcess: (why) => this.log.warn({ minion: who.id }, `A session was closed: ${why}`),
      heldForMinion: () => this.#heldFor(who.id),
      onSubscribe: (asking) => this.#subscribe(asking.token.toString('hex')),
      onEcho: (echoing, beat) => {
        this.#watches.get(echoing)?.answered(beat.at);
        this.presence.heard(who.id, beat);
      },
      onEnd: (ended, ending) => this.#remove(ended, ending),
    });
    if (who.role === 'caller') {
      this.#callers.set(who.id, (this.#callers.get(who.id) ?? new Set<Session>()).add(session));
    } else {
      this.#daemons.get(who.id)?.end('dismissed');
      this.#daemons.set(who.id, session);
      this.#byUnusedToken.set(session.token.toString('hex'), { session, requester });
    }
    return session;
  }

  /** Takes in a session of another protocol, which is ready for jobs. `attach` is told how it reports to presence. */
  adopt(session: MinionSession, attach: (presence: SaltPresence) => void): void {
    const { id } = session.who;
    this.#daemons.get(id)?.end('dismissed');
    this.#daemons.set(id, session);
    attach({ onEcho: (beat) => this.presence.heard(id, beat), onEnd: (ending) => this.#removeDaemon(id, ending) });
    for (const listener of this.#subscribeListeners) listener(session);
  }

  /** Takes a connection to the publish port, whose one message must be a subscription to a session's token. */
  acceptSubscriber(connection: Connection): void {
    connection.onMessage = (message) => {
      this.#subscribe(message[0] === SUBSCRIBE ? message.toString('hex', 1) : '', connection);
    };
  }

  /** Whether the daemon of a session is alive right now. */
  async answersProbe(session: MinionSession, withinMs = PROBE_MS): Promise<boolean> {
    const { echoes } = session;
    this.#beat(session);
    // Counted in steps, so that a stall of the master does not use up the time.
    for (let waited = 0; waited < withinMs && !session.isEnded; waited += PROBE_STEP_MS) {
      await pause(PROBE_STEP_MS);
      if (session.echoes > echoes) return !session.isEnded;
    }
    return false;
  }

  /** Resolves once all that a new session asked before it subscribed has arrived, or the session has ended. */
  async requestsReceived(session: MinionSession): Promise<void> {
    // The first echo follows those requests on their connection. The subscription may have taken another.
    do await pause(PROBE_STEP_MS);
    while (session.echoes === 0 && !session.isEnded);
  }

  /** Has every daemon sign in again. It is the master's doing, so nobody is lost by it. */
  renewAll(): void {
    this.presence.beginGrace();
    for (const session of [...this.#daemons.values()]) session.end('dismissed');
  }

  /** The key of this id no longer counts. */
  evict(id: string): void {
    for (const session of this.#allOf(id)) session.end('dismissed', { type: 'evicted' });
    this.presence.departed(id, 'key_removed');
  }

  tick(): void {
    this.#watchLinks();
    const now = this.clock.steady();
    for (const session of this.#daemons.values()) {
      if (session.echoes === 0 && now - session.startedAt > SUBSCRIBE_SECONDS * 1000) session.end('closed');
      else if (now >= session.nextBeatAt) this.#beat(session);
    }
  }

  #watchLinks(): void {
    const { keepaliveSeconds } = this.presence;
    if (keepaliveSeconds === undefined) return;
    for (const [session, watch] of this.#watches) {
      const finding = watch.look(this.clock.steady(), keepaliveSeconds);
      if (finding?.kind === 'quiet') this.#beat(session);
      else if (finding) this.presence.moved(session.who.id, finding.movedAt);
    }
  }

  #subscribe(token: string, connection?: Connection): void {
    const { session, requester } = this.#byUnusedToken.get(token) ?? {};
    if (!session?.openJobs || !requester) throw new ProtocolError('the subscription belongs to no session');
    this.#byUnusedToken.delete(token);
    session.attachSubscriber(connection);
    this.#watches.set(session, new LinkWatch(requester, connection ?? requester));
    this.#beat(session);
    for (const listener of this.#subscribeListeners) listener(session);
  }

  #heldFor(id: string): number {
    let bytes = this.#daemons.get(id)?.heldBytes ?? 0;
    for (const caller of this.#callers.get(id) ?? []) bytes += caller.heldBytes;
    return bytes;
  }

  #allOf(id: string): MinionSession[] {
    const daemon = this.#daemons.get(id);
    return [...(daemon ? [daemon] : []), ...(this.#callers.get(id) ?? [])];
  }

  #beat(session: MinionSession): void {
    const now = this.clock.steady();
    const watch = this.#watches.get(session);
    if (watch) this.presence.asked(session.who.id, now);
    watch?.asked(now);
    session.beat(now, this.presence.beatIntervalMs);
  }

  #remove(session: Session, ending: Ending): void {
    const { id, role } = session.who;
    if (role === 'caller') {
      this.#callers.get(id)?.delete(session);
      if (this.callerCount(id) === 0) this.#callers.delete(id);
      return;
    }
    this.#byUnusedToken.delete(session.token.toString('hex'));
    this.#watches.delete(session);
    this.#removeDaemon(id, ending);
  }

  #removeDaemon(id: string, ending: Ending): void {
    this.#daemons.delete(id);
    if (ending === 'goodbye') this.presence.departed(id, 'goodbye');
    else if (ending === 'closed') this.presence.closed(id);
  }
}
