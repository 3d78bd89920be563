import { randomBytes } from 'node:crypto';
import {
  type Beat,
  Channel,
  type Connection,
  type Ending,
  type Introduction,
  type JobOrder,
  LimitError,
  MESSAGE_LIMITS,
  type MinionSession,
  type OpenJob,
  ProtocolError,
  type Requester,
  type Responder,
  type SessionKeys,
  sessionSignal,
  TOKEN_BYTES,
  type Verdict,
} from '@muster/protocol';
import { dict, type Plain, type Value } from '@muster/values';
import type { Intake, Room } from './intake.ts';

const MAX_OPEN_REQUESTS = 1000;
/** For all the sessions of one minion together, in both directions. */
const MAX_HELD_BYTES = 3 * MESSAGE_LIMITS.bytes;
/** A daemon's grains come before its first heartbeat. It would give up signing in if they had to wait for room. */
const SIGN_IN_BYTES = 9 * 1024 * 1024;
/** A minion sends large returns one at a time, so the answer to one must not wait. */
const MAX_UNHURRIED_BYTES = 16 * 1024;
/** Closing discards what is unsent, so a last signal gets this long to leave. */
const LINGER_MS = 250;

export interface SessionEvents {
  readonly respond: Responder<Requester>;
  readonly intake: Intake;
  heldForMinion(): number;
  /** It is about to be closed for this reason. */
  onExcess(why: string): void;
  /** It asks for the publish stream on its request connection. */
  onSubscribe(session: Session): void;
  onEcho(session: Session, beat: Beat): void;
  onEnd(session: Session, ending: Ending): void;
}

/** A minion that has signed in. Whatever arrives here comes from `who`, whatever it says of itself. */
export class Session implements MinionSession {
  readonly token: Buffer = randomBytes(TOKEN_BYTES);
  openJobs: readonly OpenJob[] | undefined;
  nextBeatAt = 0;
  echoes = 0;
  readonly #channel: Channel;
  #subscriber: Connection | undefined;
  #lastBeat = { at: 0, interval: 0 };
  #openRequests = 0;
  #openRequestBytes = 0;
  /** For the large message that is arriving. */
  #room: Room | undefined;
  #ended = false;

  constructor(
    readonly who: Introduction,
    readonly startedAt: number,
    keys: SessionKeys,
    private readonly requester: Connection,
    private readonly events: SessionEvents,
  ) {
    this.#channel = new Channel('master', keys, {
      // A stock subscriber passes on only what begins with its subscription.
      write: (stream, frame) =>
        stream === 'reply' ? requester.send(frame) : this.#subscriber?.send(Buffer.concat([this.token, frame])),
      onMessage: (_stream, message) => this.#answer(message),
      onSignal: (signal) => this.#takeSignal(signal),
      wantsMore: (bytes) => this.#hasRoomFor(bytes),
    });
    requester.trust();
    requester.onMessage = (frame) => {
      this.#channel.receive('request', frame);
      if (events.heldForMinion() > MAX_HELD_BYTES)
        throw new LimitError(`${who.id} has over ${MAX_HELD_BYTES} bytes under way`);
    };
    requester.onClose = () => this.end('closed');
  }

  get isEnded(): boolean {
    return this.#ended;
  }

  get heldBytes(): number {
    return this.#channel.heldBytes + this.#openRequestBytes;
  }

  get isSubscribed(): boolean {
    return this.#subscriber !== undefined;
  }

  welcome(offer: Omit<Verdict, 'type' | 'token'>): void {
    this.#channel.signal('reply', dict({ type: 'welcome', token: this.token, ...offer }));
  }

  attachSubscriber(subscriber: Connection = this.requester): void {
    this.#subscriber = subscriber;
    if (subscriber === this.requester) return;
    subscriber.trust();
    subscriber.onMessage = () => this.end('closed');
    subscriber.onClose = () => this.end('closed');
  }

  beat(at: number, interval: number): void {
    if (!this.#subscriber) return;
    this.#lastBeat = { at, interval };
    this.nextBeatAt = at + interval;
    this.#channel.signal('publish', { type: 'beat', at, interval });
  }

  publish(_job: JobOrder, message: Buffer): void {
    this.#send('publish', message);
  }

  end(ending: Ending, lastWord?: Plain): void {
    if (this.#ended) return;
    this.#ended = true;
    const close = (): void => {
      this.requester.close();
      this.#subscriber?.close();
    };
    this.requester.onMessage = () => {};
    if (this.#room) this.events.intake.release(this.#room);
    if (lastWord) {
      this.#channel.signal('reply', lastWord);
      setTimeout(close, LINGER_MS).unref();
    } else {
      close();
    }
    this.events.onEnd(this, ending);
  }

  #send(stream: 'reply' | 'publish', message: Buffer): void {
    if (this.#ended) return;
    if (this.events.heldForMinion() > MAX_HELD_BYTES) this.#close(`it has over ${MAX_HELD_BYTES} bytes under way`);
    else this.#channel.send(stream, message);
  }

  #close(why: string): void {
    this.events.onExcess(why);
    this.end('closed');
  }

  #hasRoomFor(bytes: number): boolean {
    if (this.who.role === 'daemon' && !this.openJobs && bytes < SIGN_IN_BYTES) return true;
    this.#room ??= this.events.intake.open({
      id: this.who.id,
      resume: () => this.#channel.giveCredit('request'),
      onIdle: () => this.#close('it stopped in the middle of a large message while others waited'),
    });
    return this.events.intake.allows(this.#room, bytes);
  }

  #answer(message: Buffer): void {
    if (++this.#openRequests > MAX_OPEN_REQUESTS) {
      throw new LimitError(`${this.who.id} has more than ${MAX_OPEN_REQUESTS} requests open`);
    }
    const { length } = message;
    this.#openRequestBytes += length;
    let canWait = false;
    const answering = this.events.respond(message, this, () => {
      canWait = this.who.takes_riders === true && this.isSubscribed && length <= MAX_UNHURRIED_BYTES;
    });
    // The room is held until the answer, even if the session ends before.
    const room = this.#room;
    this.#room = undefined;
    if (room) room.state = 'whole';
    void answering.then((reply) => {
      if (room) this.events.intake.release(room);
      this.#openRequests--;
      this.#openRequestBytes -= length;
      // The next beat takes it along, if nothing does before.
      if (reply && canWait && !this.#ended) this.#channel.sendAsRider(reply);
      else if (reply) this.#send('reply', reply);
    });
  }

  #takeSignal(signal: Value): void {
    const { type, at } = sessionSignal.read(signal);
    if (type === 'goodbye') this.end('goodbye');
    if (type === 'subscribe') this.events.onSubscribe(this);
    if (type !== 'echo') return;
    if (!this.#subscriber || at > this.#lastBeat.at)
      throw new ProtocolError(`${this.who.id} echoed a beat that was not sent`);
    this.echoes++;
    this.events.onEcho(this, { at, interval: this.#lastBeat.interval });
  }
}
