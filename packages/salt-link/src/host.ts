import type { Logger } from '@muster/config';
import type { Beat, Caller, daemonMethods, Ending, KeyState, MinionSession, OpenJob } from '@muster/protocol';
import type { Dict } from '@muster/values';
import type { ProbeAnswer } from './probe.ts';
import type { MasterKey } from './rsa.ts';

/** How a session tells the master's presence of itself. */
export interface SaltPresence {
  onEcho(beat: Beat): void;
  onEnd(ending: Ending): void;
}

/** All that Salt's minions can reach of the master. */
export interface SaltHost {
  readonly key: MasterKey;
  /** What a minion pins when it converts. */
  musterKey(): string;
  readonly publishPort: number;
  readonly probeIntervalMs: number;
  readonly signsPublishes: boolean;
  /** The options that govern how a minion reads the state tree. */
  readonly stateOptions: Dict;
  readonly clock: { steady(): number };
  readonly log: Logger;

  /** Judges a key that anybody may have sent. Only its holder can read the answer. */
  admit(id: string, pem: string, grains: Dict | undefined): Promise<KeyState | 'full'>;
  /** Nothing unless the id's accepted key is a Salt minion's. */
  acceptedKey(id: string): string | undefined;
  keyCount(): number;
  /** The minion names the key with which it will come back as one of ours. */
  vouch(id: string, pem: string): Promise<void>;

  /** Calls the master as this minion, through the same checks that Muster's own minions pass. */
  callerFor(id: string): Caller<typeof daemonMethods>;
  /** Makes this the minion's session, unless another answers for it. Calls `attach` just before it sends any job. */
  open(
    session: MinionSession,
    own: Pick<ProbeAnswer, 'grains' | 'pillarenv'>,
    attach: (presence: SaltPresence) => void,
  ): Promise<boolean>;
  /** Resolves once the job is on record as delivered, so that it is never sent again. */
  noteDelivery(id: string, job: OpenJob): Promise<void>;
  /** The job is not running, and has not returned. */
  giveUp(id: string, jid: string): void;
}
