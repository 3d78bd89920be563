// The store holds all that a master keeps across restarts. A change is a list of `Write` values that is committed as a
// whole, and lists that arrive together share one transaction (see `group-commit.ts`). A caller either waits for the
// commit with `write`, or hands over a fact with `record`, which is retried until the disk takes it. `sqlite/` and
// `postgres/` implement this interface, and share their reads in `sql-store.ts`.
import type {
  BusEvent,
  JobResult,
  KeyEntry,
  Login,
  MineEntry,
  MinionOutcome,
  Outcome,
  StoredJob,
} from '@muster/protocol';
import type { Dict, Value } from '@muster/values';
import type { Cluster } from './cluster.ts';

export interface JobRecord extends StoredJob {
  readonly createdAt: number;
  /** For how long after `createdAt` the job may still be sent. */
  readonly deliverWithinMs: number;
}

/** Where one minion stands with one job, short of a result. */
export interface Progress {
  readonly jid: string;
  readonly id: string;
  readonly outcome: Outcome;
  readonly acknowledged: boolean;
  /** Nothing more is expected from the minion. */
  readonly settled: boolean;
  readonly pid?: number | undefined;
}

/** `masked` is the return with its secrets hidden, if it holds any. */
export type StoredResult = JobResult & { readonly masked?: Value | undefined };
export type StoredOutcome = MinionOutcome & Pick<StoredResult, 'masked'>;

export interface EncodedOutcome {
  readonly id: string;
  readonly outcome: Outcome;
  /** A `StoredResult` in msgpack. */
  readonly result: Uint8Array | null;
}

/** `more` says that another page is ready, and `open` that a caller still waits for some outcome. */
export interface OutcomePage<Each> {
  readonly outcomes: Each[];
  readonly cursor: string;
  readonly more: boolean;
  readonly open: boolean;
}

export interface MinionRecord {
  readonly id: string;
  readonly grains: Dict;
  readonly address: string;
}

export type StoredMinion = Omit<MinionRecord, 'grains'> & { readonly encodedGrains: Uint8Array };

export interface PresenceRecord {
  readonly id: string;
  readonly change: 'new' | 'lost';
  readonly reason: string;
  readonly at: number;
}

export interface NewEvent {
  readonly tag: string;
  /** Bytes are the dictionary in msgpack. */
  readonly data: Dict | Uint8Array;
}

export interface StoredEvent {
  readonly cursor: string;
  readonly tag: string;
  /** In msgpack. Only for those that were wanted. */
  readonly data: Uint8Array | undefined;
}

export interface KeysOfId {
  /** Accepted, pending or rejected. */
  readonly own?: KeyEntry | undefined;
  /** The latest other key that claimed the id. */
  readonly denied?: KeyEntry | undefined;
}

export interface KeyChange {
  readonly id: string;
  readonly after: KeysOfId;
}

/** An entry of the audit trail, as `audit/entries.ts` makes it. The store gives it its number and its time. */
export interface AuditRow {
  readonly pool: string;
  readonly kind: string;
  readonly actor: string;
  readonly entry: Uint8Array;
}

export interface AuditHead extends Omit<AuditRow, 'entry'> {
  readonly seq: number;
  readonly at: number;
  /** Of its entry. */
  readonly bytes: number;
}

/** The audit trail's table. Every read gives a page, and no rows mean that there are no more. */
export interface AuditTable {
  headsAfter(seq: number, pool?: string): Promise<AuditHead[]>;
  /** Newest first. */
  headsBefore(seq: number): Promise<AuditHead[]>;
  /** Leaves out those that have been removed meanwhile. */
  entries(seqs: readonly number[]): Promise<Map<number, Uint8Array>>;
  /** Removes a pool's entries up to this one. The newest of all stays, so that no number is given out twice. */
  remove(pool: string, seq: number): Promise<void>;
}

/** A minion's drift record, as `drift/record.ts` makes it. */
export interface DriftRow {
  readonly head: Uint8Array;
  readonly marks: Uint8Array;
  readonly states: Uint8Array;
}

export interface DriftTable {
  /** Of those minions that have a record, in no order. */
  read<Column extends keyof DriftRow>(
    ids: readonly string[],
    columns: readonly Column[],
  ): Promise<(Pick<DriftRow, Column> & { id: string })[]>;
}

export interface DriftUpdate {
  readonly id: string;
  /**
   * Is called inside the transaction, so no other write comes between what it is given and what it gives. It is called
   * again if the transaction is tried again. Without `contents`, only the head of an existing record changes.
   */
  revise(
    before: DriftRow | undefined,
  ): { head: Uint8Array; contents?: Omit<DriftRow, 'head'>; events: readonly NewEvent[] } | undefined;
}

export interface JobWrite {
  readonly op: 'job';
  /** `requestDigest` is read back only by `claimedJobs`. */
  readonly job: JobRecord & { readonly requestDigest?: string };
  readonly targeted: readonly Progress[];
  /** The write has no effect if a job has this `origin` already. */
  readonly origin?: string | undefined;
  /** If another master has stored a job of this `origin`, the whole list is refused with `STORE_CONFLICT`. */
  readonly refusesRepeat?: boolean;
  /** Is stored if the job is. */
  readonly audit?: AuditRow | undefined;
}

/** A job that was started under an idempotency key. */
export interface ClaimedJob {
  readonly jid: string;
  readonly origin: string;
  readonly requestDigest: string;
}

export type Write =
  | ({ op: 'event' } & NewEvent)
  /** If another master has changed them since `before`, the whole list is refused with `STORE_CONFLICT`. */
  | ({ op: 'keys'; before: KeysOfId } & KeyChange)
  | ({ op: 'minion' } & MinionRecord)
  /** `pillar` is in msgpack. */
  | { op: 'pillar'; id: string; pillar: Uint8Array }
  /** With `keepsMine`, the machine stays the same, and so keeps its drift record too. */
  | { op: 'forgetMinion'; id: string; keepsMine?: boolean }
  /** Has no effect if the minion's latest start was that of this `instance`. */
  | { op: 'start'; id: string; instance: string; events: readonly NewEvent[] }
  /** `announce` is given the changes that took effect: not those of a minion that another master has taken over. */
  | { op: 'presence'; changes: readonly PresenceRecord[]; announce(changes: readonly PresenceRecord[]): NewEvent[] }
  | JobWrite
  | ({ op: 'audit' } & AuditRow)
  | ({ op: 'drift' } & DriftUpdate)
  | { op: 'mine'; id: string; entry: MineEntry }
  /** Without a name, all of the minion's entries. */
  | { op: 'forgetMine'; id: string; name?: string }
  /** Notes how far a part of the master has come. Without a value, it removes the note. `before` is as for keys. */
  | { op: 'mark'; name: string; value: string | undefined; before?: { value: string | undefined } }
  /** Without a login, it ends the token. */
  | { op: 'token'; hash: string; login: Login | undefined }
  /** Has no effect once there is a result. */
  | ({ op: 'progress' } & Progress)
  /** Ends the wait of these minions in a rollout, once. Any master may write it. */
  | { op: 'turn'; jid: string; ids: readonly string[]; outcome: 'sent' | 'not_started' | 'not_connected' }
  /**
   * Stores the result and its event together, and only if the minion was targeted and has no result yet. If the job has
   * been removed meanwhile, `job` takes its place. A result may be in msgpack. `drift` is applied if the result is stored.
   */
  | {
      op: 'result';
      jid: string;
      id: string;
      outcome: Outcome;
      result: StoredResult | Uint8Array;
      event: NewEvent;
      job?: JobRecord;
      drift?: DriftUpdate | undefined;
    };

export interface Commit {
  readonly hasEvents: boolean;
  /** The jobs whose outcomes changed. */
  readonly jids: ReadonlySet<string>;
  readonly keys: readonly KeyChange[];
}

export interface JobFilter {
  readonly from?: string | undefined;
  readonly to?: string | undefined;
}

export interface Retention {
  readonly jobsBefore: number;
  readonly eventsBefore: number;
  readonly historyBefore: number;
  /** For events and for jobs that are not running. Nothing else can be evicted, so nothing else counts. */
  readonly maxBytes: number;
  /** Further room for those of them that someone still needs. */
  readonly spareBytes: number;
}

/** What one step of pruning removed. With `overflow`, it was still needed. */
export interface Eviction {
  readonly cause: 'age' | 'size' | 'overflow';
  readonly jobs: number;
  readonly events: number;
}

/** All that a master keeps. Writes take effect in the order of the calls, each list as a whole. */
export interface Store {
  /** Random, and the same for as long as the store lives. */
  readonly id: string;
  /** Present if other masters may share this store. */
  readonly cluster?: Cluster;
  readonly audit: AuditTable;
  readonly drift: DriftTable;
  /** Resolves once the writes are on disk. If it rejects, none of them is, unless the error says that nobody knows. */
  write(writes: readonly Write[]): Promise<void>;
  /** Writes without waiting, for facts that have already happened. They are kept and retried while the disk refuses them. */
  record(writes: readonly Write[]): void;
  /** Of every master, in order. The listeners hear of a write before its writer does. */
  onCommit(listener: (commit: Commit) => void): void;

  keys(): Promise<KeyEntry[]>;
  minions(): Promise<StoredMinion[]>;
  /** The size of each, and the bytes of those that have at most `maxBytes`. */
  pillars(maxBytes?: number): Promise<Map<string, { size: number; bytes: Uint8Array | undefined }>>;
  pillarsOf(ids: readonly string[]): Promise<Map<string, Uint8Array>>;
  present(): Promise<string[]>;
  /** The latest `limit` changes of each, oldest first. */
  history(ids: readonly string[], limit: number): Promise<PresenceRecord[]>;
  /** Of all minions together, newest first. */
  latestHistory(limit: number): Promise<PresenceRecord[]>;
  idsWithHistory(): Promise<string[]>;

  /** The `MineEntry` of each of these minions, in msgpack. */
  mine(name: string, ids: readonly string[]): Promise<Map<string, Uint8Array>>;
  /** The bytes of each entry: of these minions, or of all. */
  mineSizes(name: string, ids?: readonly string[]): Promise<Map<string, number>>;
  mineNames(id: string): Promise<string[]>;
  mark(name: string): Promise<string | undefined>;
  /** By name, those whose names begin with this word and a space. */
  marks(word: string): Promise<Map<string, string>>;
  login(tokenHash: string): Promise<Login | undefined>;
  usage(): Promise<{ bytes: number; waitingWrites: number }>;

  lastJid(): Promise<string | undefined>;
  job(jid: string): Promise<JobRecord | undefined>;
  jidOf(origin: string): Promise<string | undefined>;
  /** Those whose origins are the prefix and any hex digits, in the order of their origins. */
  claimedJobs(prefix: string, limit?: number): Promise<ClaimedJob[]>;
  /** Oldest first, a page at a time. */
  jobs(filter: JobFilter): AsyncIterable<JobRecord>;
  /** Newest first. */
  jobsBefore(jid: string | undefined, limit: number): Promise<JobRecord[]>;
  /** Of all the job's minions, or of one. */
  outcomeCounts(jid: string, id?: string): Promise<Map<Outcome, number>>;
  /** A page of the ids of all jobs, newest first, each with its outcome on this minion if it has one. */
  outcomesOfMinion(id: string, before: string | undefined): Promise<{ jid: string; outcome: Outcome | null }[]>;
  outcomeOn(jid: string, id: string): Promise<StoredOutcome | undefined>;
  unsettled(): Promise<Progress[]>;
  outcomes(jid: string): Promise<Map<string, Outcome>>;
  /** A page of the outcomes that changed after the cursor. With `maxBytes` it may be empty. */
  outcomesAfter(jid: string, cursor: string | undefined, maxBytes?: number): Promise<OutcomePage<StoredOutcome>>;
  /** The same undecoded. */
  encodedOutcomesAfter(
    jid: string,
    cursor: string | undefined,
    maxBytes?: number,
  ): Promise<OutcomePage<EncodedOutcome>>;

  latestCursor(): Promise<string>;
  /** A page of matching events. Rejects with `EVENT_GAP` if any after the cursor is no longer kept. */
  eventsAfter(
    cursor: string,
    wanted: (tag: string) => boolean,
  ): Promise<{ events: BusEvent[]; cursor: string; more: boolean }>;
  /** The same undecoded, with every event that it passes over. `after` is the cursor before the first. */
  storedEventsAfter(
    cursor: string,
    wanted: (tag: string) => boolean,
    pageBytes: number,
  ): Promise<{ after: string; events: StoredEvent[]; more: boolean }>;

  /** Removes what has expired or does not fit, and yields after each short step. Running jobs stay. */
  prune(retention: Retention): AsyncIterable<Eviction | undefined>;
  /** Writes all that is stored now to a new SQLite file, while writes go on. */
  copyTo(path: string): Promise<void>;
  close(): Promise<void>;
}
