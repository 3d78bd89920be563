export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

export interface Session {
  user: string;
  clients: string[];
  may_list_keys: boolean;
}

export interface Minion {
  id: string;
  present: boolean;
  address: string;
  /** Null for a minion that has never connected. */
  since: string | null;
  reason: string | null;
}

export interface PresenceChange {
  id: string;
  change: 'new' | 'lost';
  reason: string;
  time: string;
}

export interface Key {
  id: string;
  state: 'accepted' | 'pending' | 'rejected' | 'denied';
  fingerprint: string;
}

export type Outcome =
  | 'waiting'
  | 'not_started'
  | 'sent'
  | 'queued'
  | 'running'
  | 'returned'
  | 'failed'
  | 'interrupted'
  | 'not_connected'
  | 'not_delivered'
  | 'lost'
  | 'held'
  | 'expired'
  | 'undecided'
  | 'not_matched'
  | 'no_key';

export type Counts = Partial<Record<Outcome, number>>;

export interface Job {
  jid: string;
  /** A list for a job of several functions, whose `arg` is then a list of lists. */
  fun: string | string[];
  arg: Json[];
  /** The arguments as they were typed, or would be. */
  args: string;
  tgt: Json;
  tgt_type: string;
  user: string;
}

export interface Target {
  tgt: string;
  tgt_type: string;
  delimiter: string;
}

export interface Command extends Target {
  fun: string;
  args: string;
}

export interface Preview {
  minions: string[];
  present: string[];
  missing: string[];
  undecided?: string[];
  /** Stands for `minions` in the request that starts the job. */
  selection: string;
}

export interface JobList {
  jobs: (Job & { counts: Counts })[];
  next?: string;
}

export interface MinionOutcome {
  id: string;
  outcome: Outcome;
  result?: { return: Json; retcode: number };
}

export interface OutcomePage {
  /** `no_rerun` says why there is no `rerun`. */
  job: Job & { rerun?: Command & { mask?: string }; no_rerun?: string };
  outcomes: MinionOutcome[];
  cursor: string;
  done: boolean;
}

export interface BusEvent {
  cursor: string;
  tag: string;
  data: JsonObject;
}
