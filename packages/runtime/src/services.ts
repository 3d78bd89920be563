import type { OutputStream } from '@muster/host';
import type { Caller, CompiledPillar, mineMethods, PillarRequest, peerMethods, treeMethods } from '@muster/protocol';
import type { FileClient } from '@muster/trees';
import type { Dict, Value } from '@muster/values';
import type { Secrets } from './masking/secrets.ts';
import type { MoveRequest, MoveResult } from './move.ts';

/** A job as Salt describes it. `fun` is a list when several functions run in one call. */
export interface JobSummary {
  readonly jid: string;
  readonly fun: string | string[];
  readonly arg: Value[];
  readonly tgt: Value;
  readonly tgt_type: string;
  readonly user: string;
  readonly schedule?: string;
  /** The minion that published it, as the master vouches. */
  readonly peer?: string;
  /** It is a dry run that is to be stored as a plan. */
  readonly plan?: boolean;
  /** The job whose plan it carries out. */
  readonly applies_plan?: string;
  /** It is a dry run that gives way to any other state run. */
  readonly yields?: boolean;
}

export interface RunningJob extends JobSummary {
  /** The job's own process, which leads its own session. */
  readonly pid: number;
}

/** The minion's grains and pillar. */
export interface MinionData {
  /** Compiles the pillar afresh, and leaves the one that the minion holds as it is. */
  compilePillar(request: PillarRequest): Promise<CompiledPillar>;
  /** Replaces the held pillar, here and in the daemon. A pillar that fails replaces nothing, and its errors are given. */
  refreshPillar(): Promise<string[]>;
  /** Collects the grains again: here, in the daemon if one runs, and so on the master. */
  refreshGrains(): Promise<void>;
}

/** Takes the output of one command as it comes. */
export interface OutputWriter {
  write(stream: OutputStream, chunk: Buffer): void;
  end(): void;
}

export interface MinionEvents {
  /** Puts an event on the master's bus. Rejects when there is no master to take it. */
  send(tag: string, data: Value): Promise<void>;
  /** Puts an event on the minion's own bus. Says whether a daemon runs. */
  fire(tag: string, data: Dict): Promise<boolean>;
  /** Passes on the result of a state that has just finished, if anyone watches or the run asks for it. */
  reportProgress(state: Dict, total: number, isAsked: boolean): void;
  /** Passes these streams of a command on to whoever follows the job. Nothing where nobody can. */
  openOutput(streams: readonly OutputStream[]): OutputWriter | undefined;
}

/** The minion's other jobs. */
export interface MinionJobs {
  /** The jobs that have a process on this minion now, apart from the calling one. */
  running(): Promise<RunningJob[]>;
  /** Whether a job waits in the daemon for its turn. */
  isQueued(jid: string): Promise<boolean>;
  /** Keeps one queued job, or all, from ever starting. Gives their ids. */
  withdraw(jid?: string): Promise<string[]>;
  /** Has a job send its output, from the beginning. Says whether the job is running. */
  follow(jid: string): Promise<boolean>;
}

/** The minion's daemon, which may not be running. */
export interface MinionDaemon {
  /** The fingerprint of this minion's key, or of the master's key that it has pinned. */
  fingerprint(whose: 'minion' | 'master', hash: string): string | undefined;
  /** Changes the environment that it gives to later jobs. `null` removes a variable. */
  updateEnvironment(changes: Dict): Promise<void>;
  /** Has it read its schedule and beacons again. */
  refreshAutomation(): Promise<void>;
  /** Has it start a scheduled job now. Says whether a daemon runs. */
  runScheduledJob(name: string): Promise<boolean>;
  /** Has it go to another master. Rejects unless it has, or would in a dry run. */
  moveToMaster(request: MoveRequest): Promise<MoveResult>;
}

export interface Files extends Pick<FileClient, keyof FileClient> {
  /** While a plan is applied: a copy that, unlike the cache's, stays as it is until the run ends. */
  heldCopy?(path: string, saltenv: string): Promise<string | undefined>;
}

/** Follows one state of a run that makes or applies a stored plan. */
export interface Witness {
  /** The state's pending changes rest on more than they show. `look` is called only in a dry run that has some. */
  restsOn(look: () => Value | Promise<Value>): void;
  /** In the real run, throws `complaint` unless the dry run had all these values for `subject`, or never came to it. */
  confirm(subject: string, values: readonly string[], complaint: string): void;
  /** The same for the text that a template has given. */
  rendered(path: string | undefined, source: string, text: string): void;
}

/** The services that change nothing but the minion's own cache, and so all that a state's plan gets. */
export interface ReadingServices {
  /** The file server, whether that is the master's or this machine's own roots. */
  readonly files: Files;
  readonly witness?: Witness | undefined;
  /** The decrypted and the withheld values that this process has seen. */
  readonly secrets: Secrets;
}

/** What a function may ask of the minion that runs it, whether that is the daemon, a job's process or `salt-call`. */
export interface MinionServices extends ReadingServices {
  readonly data: MinionData;
  readonly events: MinionEvents;
  readonly jobs: MinionJobs;
  readonly daemon: MinionDaemon;
  /** Absent without a master. */
  readonly master:
    | Caller<typeof mineMethods & typeof peerMethods & Pick<typeof treeMethods, 'files.push' | 'tops.match'>>
    | undefined;
}
