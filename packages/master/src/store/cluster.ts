import type { Clock } from '../clock.ts';
import type { Notice } from './notices.ts';

/** The master that answers for a minion's presence and open jobs: the one at which it last signed in. */
export interface Holder {
  readonly memberId: number;
  /** A fencing token: it changes each time that the minion changes hands. */
  readonly epoch: number;
  /** Of the daemon's process. */
  readonly instance: string;
}

export interface Member {
  readonly memberId: number;
  readonly name: string;
  readonly isLeader: boolean;
  readonly present: number;
}

/** One master's place among those that share a store. It lasts as long as one connection to the database. */
export interface Cluster {
  /** No other running master has this number. */
  readonly memberId: number;
  /** Its wall time is the database's, so that all masters agree on a job's age. */
  readonly clock: Clock;
  /** Resolves with the reason once the membership is lost. Nothing can be written from then on. */
  readonly ended: Promise<Error>;
  /** Resolves when this master takes on the work that only one may do. It keeps that until the end. */
  readonly leading: Promise<void>;
  readonly isLeader: boolean;
  /** Writes are held up, so a minion may be waiting to sign in at another master. */
  readonly isSlow: boolean;

  holds(id: string): boolean;
  /** If it is another master, and that one is running. */
  otherHolderOf(id: string): Holder | undefined;
  members(): Promise<Member[]>;

  /** Hands over each notice in order, one at a time, so the handler must not wait for a write. */
  follow(handler: (notice: Notice) => void | Promise<void>): Promise<void>;
  /** Resolves once all that was committed before the call has been handed over. */
  catchUp(): Promise<void>;
  /** Makes this master the minion's holder. */
  claim(id: string, instance: string): Promise<void>;
  tell(notice: Notice): void;
}
