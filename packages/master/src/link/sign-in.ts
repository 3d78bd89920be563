import type { Logger, MasterConfig } from '@muster/config';
import {
  Channel,
  type Connection,
  decode,
  HandshakeQueue,
  type Introduction,
  introduction,
  keyToPem,
  type MinionSession,
  PROTOCOL_LABEL,
  ProtocolError,
  type Requester,
  type Responder,
  respond,
  type SessionKeys,
  tags,
  type Verdict,
  writeVouchers,
} from '@muster/protocol';
import { messageOf } from '@muster/values';
import type { Clock } from '../clock.ts';
import type { Claims } from '../cluster/claims.ts';
import type { EventBus } from '../events/bus.ts';
import type { Fleet } from '../fleet.ts';
import type { Conversions } from '../keys/conversions.ts';
import type { Invitations } from '../keys/invitations.ts';
import type { KeyChain } from '../keys/key-chain.ts';
import type { KeyRing } from '../keys/key-ring.ts';
import type { MasterKeys } from '../keys/master-keys.ts';
import type { Sessions } from './sessions.ts';

const MAX_CALLERS_PER_MINION = 256;

type Refusal = Exclude<Verdict['type'], 'welcome' | 'retry'>;

const AUTH_EVENTS = {
  welcome: { result: true, act: 'accept' },
  pending: { result: true, act: 'pend' },
  rejected: { result: false, act: 'reject' },
  denied: { result: false, act: 'denied' },
  uninvited: { result: false, act: 'denied' },
  full: { result: false, act: 'full' },
};

interface Applicant {
  readonly who: Introduction;
  readonly pem: string;
  readonly keys: SessionKeys;
  readonly connection: Connection;
  /** The master's keys as this handshake showed them. */
  readonly chain: KeyChain;
}

export interface SignInParts {
  readonly config: Pick<MasterConfig, 'auth_events' | 'max_minions' | 'publish_port'>;
  readonly masterKeys: MasterKeys;
  readonly keyRing: KeyRing;
  readonly conversions: Conversions;
  readonly invitations: Pick<Invitations, 'redeem'>;
  readonly sessions: Sessions;
  readonly fleet: Pick<Fleet, 'grainsDigestOf'>;
  /** In a cluster. */
  readonly claims: Claims | undefined;
  readonly responders: Record<Introduction['role'] | 'salt', Responder<Requester>>;
  readonly store: { readonly id: string };
  readonly bus: EventBus;
  readonly clock: Clock;
  readonly log: Logger;
}

function refuseMessages(): never {
  throw new ProtocolError('the peer spoke without a session');
}

/** Handles a connection until it has a session: runs the handshake, and answers whether its key is accepted. */
export class SignIn {
  /** For each pending id, a way to tell its minion that the key has been decided on. */
  readonly #waiting = new Map<string, () => void>();
  readonly #handshakes: HandshakeQueue;

  constructor(private readonly parts: SignInParts) {
    this.#handshakes = new HandshakeQueue(parts.clock);
    parts.keyRing.onChange((id, before, after) => {
      if (before?.state === 'accepted') parts.sessions.evict(id);
      if (after && after.state !== 'pending') this.#waiting.get(id)?.();
    });
  }

  accept(connection: Connection): void {
    connection.onMessage = (first) => {
      if (!first.subarray(0, PROTOCOL_LABEL.length).equals(PROTOCOL_LABEL)) {
        throw new ProtocolError(`the peer does not speak ${PROTOCOL_LABEL}`);
      }
      const exchange = (): void => {
        try {
          if (connection.isOpen) this.#exchangeKeys(connection, first.subarray(PROTOCOL_LABEL.length));
        } catch (error) {
          this.parts.log.debug(`Dropped a connection: ${messageOf(error)}`);
          connection.close();
        }
      };
      connection.onMessage = refuseMessages;
      connection.onClose = () => this.#handshakes.remove(exchange);
      this.#handshakes.add(exchange);
    };
  }

  #exchangeKeys(connection: Connection, first: Buffer): void {
    const { chain } = this.parts.masterKeys;
    const vouchers = writeVouchers(chain.former, chain.current.publicKey, first);
    const handshake = respond({ identity: chain.current, prologue: PROTOCOL_LABEL }, first, vouchers);
    connection.send(handshake.second);
    connection.onMessage = (third) => {
      const { remoteKey, payload, keys } = handshake.readThird(third);
      // The session keeps `who`, and has no use for the token.
      const { invitation, ...who } = introduction.read(decode(payload));
      connection.onMessage = refuseMessages;
      this.#judge({ who, pem: keyToPem('PUBLIC', remoteKey), keys, connection, chain }, invitation).catch((error) => {
        if (connection.isOpen) this.parts.log.error({ minion: who.id }, `Sign-in failed: ${messageOf(error)}`);
        connection.close();
      });
    };
  }

  async #judge(applicant: Applicant, invitation: string | undefined): Promise<void> {
    const { keyRing, conversions, masterKeys, sessions, claims, responders, config } = this.parts;
    const { who, pem, keys, connection } = applicant;
    if (invitation !== undefined && !(await this.parts.invitations.redeem(who.id, pem, invitation)))
      return this.#refuse(applicant, 'uninvited');
    const voucher = await conversions.voucherOf(who.id, pem);
    if (voucher) {
      // Only a daemon completes a conversion: a caller's sign-in does not show that Muster's daemon works.
      if (who.role === 'caller') return this.#refuse(applicant, 'pending');
      await conversions.complete(who.id, voucher, pem);
    }
    const state = await keyRing.admit(who.id, pem, { grains: who.grains });
    if (state !== 'accepted') return this.#refuse(applicant, state);

    // Another clone may take the place during a probe, so look again after each.
    let probed: MinionSession | undefined;
    for (let rival = this.#rivalOf(who); rival && rival !== probed; rival = this.#rivalOf(who)) {
      if (await sessions.answersProbe(rival)) return this.#refuse(applicant, 'duplicate');
      probed = rival;
    }
    if (claims && who.role === 'daemon' && connection.isOpen && this.hasRoomFor(who)) {
      if (await claims.hasRivalElsewhere(who)) return this.#refuse(applicant, 'duplicate');
      // Another daemon may have signed in during the claim. It has not been probed, so this sign-in has to start again.
      if (!(await claims.claim(who)) || (this.#rivalOf(who) ?? probed) !== probed) return connection.close();
    }
    if (applicant.chain.current !== masterKeys.chain.current) return connection.close();
    if (!connection.isOpen || !keyRing.isAccepted(who.id, pem)) return connection.close();
    if (!this.hasRoomFor(who)) return this.#refuse(applicant, 'full');
    this.announce(who.id, pem, 'welcome');
    masterKeys.noteSignIn(who.id, applicant.chain);
    sessions.open(who, keys, connection, responders[who.role]).welcome({
      publish_port: config.publish_port,
      shares_connection: claims && true,
      store: this.parts.store.id,
      grains_digest: who.role === 'daemon' ? this.parts.fleet.grainsDigestOf(who.id) : undefined,
    });
  }

  #rivalOf({ id, role, instance }: Introduction): MinionSession | undefined {
    const session = role === 'daemon' ? this.parts.sessions.daemon(id) : undefined;
    return session?.who.instance === instance ? undefined : session;
  }

  hasRoomFor({ id, role }: Pick<Introduction, 'id' | 'role'>): boolean {
    const { sessions, config } = this.parts;
    if (role === 'caller') return sessions.callerCount(id) < MAX_CALLERS_PER_MINION;
    return config.max_minions === 0 || sessions.daemonCount < config.max_minions || sessions.daemon(id) !== undefined;
  }

  /** The minion closes once it has read this. Until then it stays a stranger, and is dropped like one. */
  #refuse(applicant: Applicant, refusal: Refusal): void {
    const { who, keys, connection } = applicant;
    this.announce(who.id, applicant.pem, refusal);
    const write = (_stream: string, frame: Buffer): void => connection.send(frame);
    const channel = new Channel('master', keys, { write, onMessage: refuseMessages, onSignal: refuseMessages });
    channel.signal('reply', { type: refusal });
    if (refusal !== 'pending' || who.role !== 'daemon' || !connection.isOpen) return;
    const tell = (): void => channel.signal('reply', { type: 'retry' });
    this.#waiting.set(who.id, tell);
    connection.onClose = () => {
      if (this.#waiting.get(who.id) === tell) this.#waiting.delete(who.id);
    };
  }

  announce(id: string, pem: string, verdict: Refusal | 'welcome'): void {
    const { bus, config, log } = this.parts;
    if (verdict === 'duplicate') {
      log.warn({ minion: id }, 'Refused a second daemon with the same key: the machine may have been cloned');
      bus.announce(tags.duplicateMinion(id), { id });
      return;
    }
    log[verdict === 'denied' || verdict === 'full' ? 'warn' : 'info']({ minion: id, verdict }, 'Sign-in');
    if (config.auth_events) bus.announce(tags.auth, { ...AUTH_EVENTS[verdict], id, pub: pem });
  }
}
