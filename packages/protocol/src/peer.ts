import type { Plain } from '@muster/values';
import type { Introduction, JobOrder, OpenJob } from './link.ts';
import type { ZmtpReader } from './zmtp.ts';

/** What the kernel knows of a connection. */
export interface LinkState {
  readonly sinceDataMs: number;
  /** Since the peer's host last acknowledged data or a keepalive probe. */
  readonly sinceAckMs: number;
  readonly writtenBytes: number;
  readonly ackedBytes: number;
  /** Data is on its way to the peer, and not yet acknowledged. */
  readonly isSending: boolean;
  /** The shortest of late. */
  readonly roundTripMs: number;
}

/** One peer of a master's port. Whoever takes charge of it sets its handlers; one that throws ends the connection. */
export interface Connection {
  onMessage: (message: Buffer) => void;
  /** Called once, whichever end closed. */
  onClose: () => void;
  /** Called after each piece of the stream has been read. */
  onBytes?: () => void;
  readonly isOpen: boolean;
  readonly reader: ZmtpReader;
  send(message: Buffer): void;
  /** For bytes that are ZMTP already. */
  write(frames: Buffer): void;
  /** The port's limits on strangers no longer apply: the peer has proved who it is, or has other limits. */
  trust(): void;
  /** Nothing once it is closed. */
  linkState(): LinkState | undefined;
  /** Has the kernel probe the peer's host whenever the connection has been idle for so long. */
  keepAliveEvery(seconds: number): void;
  close(): void;
}

export type Ending = 'closed' | 'goodbye' | 'dismissed';

export interface Beat {
  /** When it was sent, on the master's steady clock. */
  readonly at: number;
  readonly interval: number;
}

/** Whoever makes a request of the master. */
export interface Requester {
  readonly who: Introduction;
  /** Nobody is left to take an answer. */
  readonly isEnded?: boolean;
  /** The jobs that the minion had open when it signed in. Set once it is ready for more. */
  openJobs?: readonly OpenJob[] | undefined;
}

/** What presence and the dispatcher need of a minion's session, whichever protocol it speaks. */
export interface MinionSession extends Requester {
  readonly startedAt: number;
  readonly nextBeatAt: number;
  /** How many beats have come back. */
  readonly echoes: number;
  readonly isEnded: boolean;
  readonly isSubscribed: boolean;
  readonly heldBytes: number;
  /** `interval` is the time until the next beat that the master asks for. A session of Salt's uses its own. */
  beat(at: number, interval: number): void;
  /** `message` is the job in Muster's own encoding, made once for all minions. */
  publish(job: JobOrder, message: Buffer): void;
  end(ending: Ending, lastWord?: Plain): void;
}
