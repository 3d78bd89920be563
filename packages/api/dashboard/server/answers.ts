export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

export interface Session {
  user: string;
  clients: string[];
  may_list_keys: boolean;
  may_invite: boolean;
  may_list_invitations: boolean;
  may_read_audit: boolean;
  may_run_runners: boolean;
  sees_all_jobs: boolean;
  sees_all_drift: boolean;
  sees_some_drift: boolean;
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

export interface Invitation {
  id: string;
  expires: string;
  user: string;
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
  dry_run?: boolean;
  mock?: boolean;
  plan?: boolean;
  applies_plan?: string;
  rollout_state?: RolloutState;
  /** The rollout whose gate this job tries. */
  gate_of?: string;
}

export interface Target {
  tgt: string;
  tgt_type: string;
  delimiter: string;
}

export interface Command extends Target {
  /** It runs on the master, and its target does not count. */
  runner?: boolean;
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

export interface JobResult {
  return: Json;
  retcode: number;
}

export interface MinionOutcome {
  id: string;
  outcome: Outcome;
  result?: JobResult;
}

/** The options of a rollout, as they are typed. */
export type RolloutChoice = Partial<
  Record<'canary' | 'batch' | 'max_failures' | 'one_per' | 'gate_timeout' | 'gate', string>
>;

/** What fills the Run form. A runner has no target, and `mask` stands for a secret. */
export type Rerun = Partial<Command> & RolloutChoice & { mask?: string };

export interface JobDetails extends Job {
  counts: Counts;
  rerun?: Rerun;
  /** Why there is no `rerun`. */
  no_rerun?: string;
  /** The real run that a dry run stands for. */
  for_real?: Rerun;
  can_stop?: boolean;
  can_steer?: boolean;
}

export interface OutcomePage {
  job: JobDetails;
  outcomes: MinionOutcome[];
  cursor: string;
  done: boolean;
}

export interface LastHighstate {
  allowed: boolean;
  highstate: { jid: string; outcome: Outcome; result: JobResult } | null;
  searched_all?: boolean;
}

export interface Plan {
  minions: string[];
  expires: string;
  may_apply: boolean;
}

export type RolloutState = 'running' | 'paused' | 'halted' | 'complete';

export interface Rollout extends Pick<Job, 'jid' | 'fun' | 'tgt' | 'tgt_type' | 'user'> {
  state: RolloutState;
  /** No minion is in flight, and none will be. */
  ended: boolean;
  halted_detail?: string;
  batch_size: number;
  options: {
    canary?: string;
    gate?: { fun: string; arg: Json[]; words?: string[] };
    gate_timeout: number;
    failhard: boolean;
    max_failures?: string;
    one_per?: string;
  };
  /** Each minion is in one of these six. */
  changed: string[];
  unchanged: string[];
  in_flight: string[];
  waiting: string[];
  spared: string[];
  skipped: Record<string, Outcome>;
  /** With the cause of each. */
  failures: Record<string, string>;
}

export type DriftStatus = 'compliant' | 'drifted' | 'failed' | 'unknown';
export type DriftKind = 'failed' | 'drifted' | 'undecided' | 'always';

export interface DriftStanding {
  id: string;
  status: DriftStatus;
  since: string | null;
  checked: string | null;
  jid?: string;
  reason?: string;
}

export interface DriftOverview {
  minions: (DriftStanding & { counts: Record<DriftKind, number> })[];
}

export interface StateNames {
  key: string;
  id: string;
  name: string;
  function: string;
  sls?: string;
}

export interface Difference {
  result?: boolean | null;
  comment: string;
  changes: Json;
}

export interface MinionDrift extends DriftStanding {
  differences: (StateNames & Difference & { since: string })[];
  undecided?: MinionDrift['differences'];
  always: StateNames[];
  omitted?: number;
}

/** A limit may shorten `minions`, but never a `count`. */
export interface DriftingState extends StateNames {
  kind: DriftKind;
  count: number;
  minions: string[];
  since?: string;
  variant_count: number;
  variants: (Difference & { count: number; minions: string[] })[];
}

export interface DriftByState {
  states: DriftingState[];
  reasons: { status: DriftStatus; reason: string; minions: string[] }[];
  omitted: number;
}

/** It holds until the next. */
export type DriftPoint = { time: string } & Record<DriftStatus, number>;

export type AuditEntry = JsonObject & {
  id: number;
  time: string;
  kind: string;
  user: string;
  origin: string;
  jid?: string;
  fun?: string | string[];
  args?: string;
  action?: string;
  reason?: string;
  minions?: string[];
  minion_count?: number;
};

export interface AuditList {
  entries: AuditEntry[];
  next?: number;
}

export interface BusEvent {
  cursor: string;
  tag: string;
  data: JsonObject;
}
