import type { MinionConfig } from '@muster/config';
import {
  Channel,
  daemonMethods,
  decode,
  encode,
  ephemeralKeyPair,
  type Initiation,
  type Introduction,
  initiate,
  type JobOrder,
  type KeyPair,
  MISSED_BEATS,
  PROTOCOL_LABEL,
  publication,
  RpcClient,
  readVouchers,
  sessionSignal,
  TOKEN_BYTES,
  type Verdict,
  verdictSignal,
} from '@muster/protocol';
import { type Dict, type ErrorCode, MusterError, messageOf, type Value } from '@muster/values';
import { Dealer, Subscriber } from 'zeromq';
import { verifyMasterKey } from '../master-key.ts';
import { endpointOf, hostAndPort, type Route } from './route.ts';
import { closeSocket, readSocket, socketOptions, watchSocket } from './sockets.ts';

const DEFAULT_PUBLISH_PORT = 4505;
const GOODBYE_LINGER_MS = 500;
/** The master drops a stranger whose message is over 1,024 bytes, and the id needs room too. */
const MAX_AUTOSIGN_BYTES = 512;

/** Each verdict that ends a sign-in, with its error code and what it means to a person. */
const REFUSALS: Record<Exclude<Verdict['type'], 'welcome' | 'pending'>, [ErrorCode, string]> = {
  retry: ['KEY_DECIDED', "The master has decided on this minion's key"],
  rejected: ['KEY_REJECTED', "The master has rejected this minion's key"],
  denied: ['KEY_REJECTED', 'The master knows this id by another key. Delete that one there with salt-key -d.'],
  duplicate: ['DUPLICATE_MINION', 'Another minion with this id and key is connected. Was this machine cloned?'],
  uninvited: [
    'INVITATION_REFUSED',
    'The master does not take this invitation. It has expired, has been used or revoked, or is for another id.',
  ],
  full: ['MASTER_FULL', 'The master takes no more minions'],
};

export interface SessionOptions {
  readonly config: MinionConfig;
  readonly identity: KeyPair;
  readonly who: Introduction;
  readonly route: Route;
  /** How long the master may take over each step of signing in. */
  readonly patienceMs: number;
  /** How long a pending key waits for word of its acceptance. */
  readonly pendingMs: number;
  onPending?(error: MusterError): void;
  /** A master is there. Called, perhaps more than once, before this minion has told it who it is. */
  onGreeting?(): void;
  /** Takes the place of verifying and remembering the master's key. If it throws, the minion has revealed nothing. */
  checkMasterKey?(config: MinionConfig, key: Buffer, vouchers: readonly Buffer[]): void;
}

/** What a minion shows of its grains before its key is accepted. */
export function autosignGrains({ autosign_grains: names }: MinionConfig, grains: Dict): Dict | undefined {
  if (names.length === 0) return undefined;
  const shown: Dict = new Map(names.map((name) => [name, grains.get(name) ?? null]));
  if (encode(shown).length <= MAX_AUTOSIGN_BYTES) return shown;
  throw new MusterError('INVALID_CONFIG', `The grains of autosign_grains are over ${MAX_AUTOSIGN_BYTES} bytes`);
}

export interface Subscription {
  /**
   * The last subscription brought no heartbeat, so a failure of this one is to be noticed and named at once. Otherwise
   * the publish connection needs no watching, since the master closes the request connection along with it.
   */
  readonly isInDoubt: boolean;
  onBeat(): void;
  onJob(job: JobOrder): void;
}

/** One attempt at a session with the master, from the first connection to the end. It is never reused. */
export class Session {
  readonly rpc = new RpcClient(daemonMethods, (message) => this.#channel?.send('request', message));
  /** Resolves once the master has welcomed this minion, and rejects if the session ends first. */
  readonly welcomed: Promise<void>;
  /** Resolves with the reason. */
  readonly ended: Promise<Error>;
  /** The master's last word on this sign-in. */
  verdict: Verdict['type'] | undefined;
  readonly #dealer: Dealer;
  #subscriber: Subscriber | undefined;
  #subscription: Subscription | undefined;
  /** Begins each frame of the publish stream, if that shares the request connection. */
  #sharedToken: Buffer | undefined;
  #channel: Channel | undefined;
  #welcome: Verdict | undefined;
  #silence: { timer: NodeJS.Timeout; dueAt: number; error: () => MusterError } | undefined;
  #resolveWelcomed = (): void => {};
  #resolveEnded = (_reason: Error): void => {};
  #isEnded = false;

  constructor(private readonly options: SessionOptions) {
    const { route, config, identity } = options;
    this.ended = new Promise((resolve) => {
      this.#resolveEnded = resolve;
    });
    this.welcomed = new Promise((resolve, reject) => {
      this.#resolveWelcomed = resolve;
      void this.ended.then(reject);
    });
    this.#dealer = new Dealer({ ...socketOptions(route.address), sendTimeout: 0 });
    const ephemeral = ephemeralKeyPair();
    const handshake = initiate({ identity, ephemeral, prologue: PROTOCOL_LABEL });
    this.#open(this.#dealer, route.port, config.source_ret_port, (frame) => {
      if (!this.#channel) this.#finishHandshake(handshake.readSecond(frame), ephemeral);
      else if (this.#sharedToken?.equals(frame.subarray(0, TOKEN_BYTES))) this.#takePublished(frame);
      else this.#channel.receive('reply', frame);
    });
    this.#write(Buffer.concat([PROTOCOL_LABEL, handshake.first]));
  }

  /** Nothing if jobs come over the request connection. */
  get publishPort(): number | undefined {
    const { publish_port: configured } = this.options.config;
    if (this.#welcome?.shares_connection) return undefined;
    // As in Salt, the master names the port unless the minion's configuration does, as it must behind a port mapping.
    return configured === DEFAULT_PUBLISH_PORT ? (this.#welcome?.publish_port ?? configured) : configured;
  }

  /** The id of the master's store, which the masters of a cluster share. */
  get store(): string | undefined {
    return this.#welcome?.store;
  }

  /** Of the grains that the master has from this minion. */
  get grainsDigest(): string | undefined {
    return this.#welcome?.grains_digest;
  }

  /** Opens the publish stream. From here on, silence of the master ends the session. */
  subscribe(subscription: Subscription): void {
    const { config, route } = this.options;
    if (this.#isEnded) return;
    this.#subscription = subscription;
    const token = Buffer.from(this.#welcome?.token ?? []);
    const port = this.publishPort;
    if (port === undefined) {
      this.#sharedToken = token;
      this.#expectAnswer(route.port);
      this.#channel?.signal('request', { type: 'subscribe' });
      return;
    }
    this.#subscriber = new Subscriber(socketOptions(route.address));
    this.#subscriber.subscribe(token);
    const connect = subscription.isInDoubt ? watchSocket : readSocket;
    this.#open(this.#subscriber, port, config.source_publish_port, (frame) => this.#takePublished(frame), connect);
  }

  /** Leaves on purpose, so that the master need not wonder. */
  async leave(): Promise<void> {
    if (this.#welcome && !this.#isEnded) {
      this.#channel?.signal('request', { type: 'goodbye' });
      // The master closes once it has read it. Closing first could reach it before the goodbye does.
      this.#expectWithin(GOODBYE_LINGER_MS, () => new MusterError('STOPPED', 'The minion is stopping'));
      this.#subscription = undefined;
      await this.ended;
    }
    this.end(new MusterError('STOPPED', 'The minion is stopping'));
  }

  end(reason: unknown): void {
    if (this.#isEnded) return;
    this.#isEnded = true;
    clearTimeout(this.#silence?.timer);
    closeSocket(this.#dealer);
    closeSocket(this.#subscriber);
    const error = reason instanceof Error ? reason : new Error(String(reason));
    this.rpc.fail(new MusterError('SESSION_ENDED', `The session with the master ended: ${error.message}`));
    this.#resolveEnded(error);
  }

  #open(
    socket: Dealer | Subscriber,
    port: number,
    sourcePort: number | undefined,
    onFrame: (frame: Buffer) => void,
    connect = watchSocket,
  ): void {
    const { route } = this.options;
    const place = hostAndPort(route.address, port);
    const unreachable = (why: string): void => this.end(new MusterError('MASTER_UNREACHABLE', why));
    this.#expectAnswer(port);
    try {
      connect(socket, endpointOf(route, port, sourcePort), {
        onGreeting: () => this.#isEnded || this.options.onGreeting?.(),
        onFrame: (frame) => this.#isEnded || onFrame(frame),
        onClose: (wasConnected) =>
          unreachable(
            wasConnected ? `The master at ${place} closed the connection` : `No master can be reached at ${place}`,
          ),
        onError: (error) => this.end(error),
      });
    } catch (error) {
      unreachable(`Cannot connect to ${place}: ${messageOf(error)}`);
    }
  }

  #write(frame: Buffer): void {
    // A send fails only when the connection is gone or stuck, and the frame's counter is then spent.
    const fail = (): void => this.end(new MusterError('MASTER_UNREACHABLE', 'The connection to the master is broken'));
    if (!this.#isEnded) this.#dealer.send(frame).catch(fail);
  }

  /** Each step has its own time, so that a busy master's work on the earlier ones is not thrown away. */
  #expectAnswer(port: number): void {
    const { route, patienceMs } = this.options;
    const place = hostAndPort(route.address, port);
    this.#expectWithin(patienceMs, () => new MusterError('MASTER_SLOW', `The master at ${place} does not answer`));
  }

  #expectWithin(ms: number, error: () => MusterError): void {
    clearTimeout(this.#silence?.timer);
    if (this.#isEnded) return;
    this.#silence = { timer: setTimeout(() => this.end(error()), ms), dueAt: performance.now() + ms, error };
  }

  #finishHandshake({ remoteKey, payload, writeThird }: ReturnType<Initiation['readSecond']>, ephemeral: KeyPair): void {
    const { config, who, route, checkMasterKey = verifyMasterKey } = this.options;
    this.options.onGreeting?.();
    checkMasterKey(config, remoteKey, readVouchers(payload, remoteKey, ephemeral));
    const { third, keys } = writeThird(
      encode({ ...who, takes_riders: true, runs_returners: true, checks_plans: true }),
    );
    this.#channel = new Channel('minion', keys, {
      write: (_stream, frame) => this.#write(frame),
      onMessage: (stream, message) => (stream === 'reply' ? this.rpc.receive(message) : this.#takePublication(message)),
      onSignal: (signal) => (this.#welcome ? this.#takeSignal(signal) : this.#takeVerdict(verdictSignal.read(signal))),
    });
    this.#expectAnswer(route.port);
    this.#write(third);
  }

  #takeVerdict(verdict: Verdict): void {
    const { who, route, pendingMs, onPending } = this.options;
    this.verdict = verdict.type;
    if (verdict.type === 'welcome') {
      this.#welcome = verdict;
      // A caller has no heartbeat. The kernel's keepalive tells it of a master that has vanished.
      if (who.role === 'caller') clearTimeout(this.#silence?.timer);
      else this.#expectAnswer(route.port);
      this.#resolveWelcomed();
    } else if (verdict.type === 'pending') {
      const error = new MusterError(
        'KEY_PENDING',
        `The key waits for acceptance. On the master: salt-key -a ${who.id}`,
      );
      this.#expectWithin(pendingMs, () => error);
      onPending?.(error);
    } else {
      this.end(new MusterError(...REFUSALS[verdict.type]));
    }
  }

  #takeSignal(signal: Value): void {
    const { type, at, interval } = sessionSignal.read(signal);
    if (type === 'evicted') this.end(new MusterError('KEY_REMOVED', "The master no longer accepts this minion's key"));
    if (type !== 'beat' || !this.#subscription) return;
    this.#expectWithin(MISSED_BEATS * interval, () => new MusterError('MASTER_SILENT', 'The master has fallen silent'));
    this.#channel?.signal('request', { type: 'echo', at });
    this.#subscription.onBeat();
  }

  #takePublished(frame: Buffer): void {
    // After a freeze the frame is old. The master has given this session up, and its job must not run late.
    if (this.#silence && performance.now() > this.#silence.dueAt) this.end(this.#silence.error());
    else this.#channel?.receive('publish', frame.subarray(TOKEN_BYTES));
  }

  #takePublication(message: Buffer): void {
    const { type, job } = publication.read(decode(message));
    if (type === 'job' && job) this.#subscription?.onJob(job);
  }
}
