import type { Logger, MinionConfig } from '@muster/config';
import type { Caller, CompiledPillar, mineMethods, PillarRequest, treeMethods } from '@muster/protocol';
import type { CallArguments, Dict, Value } from '@muster/values';
import type { FunctionTable } from './function.ts';
import type { ConditionRunner } from './host/standing-shell.ts';
import type { MoveRequest, MoveResult } from './move.ts';
import type { Secrets } from './secrets.ts';
import type { FileClient } from './trees/file-client.ts';

/** A job as Salt describes it. `fun` is a list when several functions run in one call. */
export interface JobSummary {
  readonly jid: string;
  readonly fun: string | string[];
  readonly arg: Value[];
  readonly tgt: Value;
  readonly tgt_type: string;
  readonly user: string;
  readonly schedule?: string;
}

export interface RunningJob extends JobSummary {
  /** The job's own process, which leads its own session. */
  readonly pid: number;
}

/** What a function may ask of the minion that runs it, whether that is the daemon, a job's process or `salt-call`. */
export interface MinionServices {
  /** Puts an event on the master's bus. Rejects when there is no master to take it. */
  sendEvent(tag: string, data: Value): Promise<void>;
  /** The jobs that have a process on this minion now, apart from the calling one. */
  runningJobs(): Promise<RunningJob[]>;
  /** The jobs that wait in the daemon for their turn. */
  readonly queuedJobs: {
    has(jid: string): Promise<boolean>;
    /** Keeps one, or all, from ever starting. Gives their ids. */
    withdraw(jid?: string): Promise<string[]>;
  };
  /** Collects the grains again: here, in the daemon if one runs, and so on the master. */
  refreshGrains(): Promise<void>;
  /** The fingerprint of this minion's key, or of the master's key that it has pinned. */
  fingerprint(whose: 'minion' | 'master', hash: string): string | undefined;
  /** The file server, whether that is the master's or this machine's own roots. */
  readonly files: FileClient;
  /** Compiles the pillar afresh, and leaves the one that the minion holds as it is. */
  compilePillar(request: PillarRequest): Promise<CompiledPillar>;
  /** Replaces the pillar that the minion holds: here, and in the daemon if one runs. Gives the errors of one that fails, and so replaces nothing. */
  refreshPillar(): Promise<string[]>;
  /** Changes the environment that the daemon, if one runs, gives to later jobs. `null` removes a variable. */
  updateDaemonEnvironment(changes: Dict): Promise<void>;
  /** Absent without a master. */
  readonly master: Caller<typeof mineMethods & Pick<typeof treeMethods, 'files.push' | 'tops.match'>> | undefined;
  /** Has the daemon, if one runs, read its schedule and beacons again. */
  refreshAutomation(): Promise<void>;
  /** Has the daemon start a scheduled job now. Says whether one runs. */
  runScheduledJob(name: string): Promise<boolean>;
  /** Has the daemon go to another master. Rejects unless it has, or would in a dry run. */
  moveToMaster(request: MoveRequest): Promise<MoveResult>;
  /** The decrypted and the withheld values that this process has seen. */
  readonly secrets: Secrets;
  /** Passes on the result of a state that has just finished, if anyone watches or the run asks for it. */
  reportProgress(state: Dict, total: number, isAsked: boolean): void;
}

/** The parts of a minion that exist before any function is called. */
export interface MinionRuntime {
  readonly config: MinionConfig;
  readonly log: Logger;
  readonly functions: FunctionTable;
  readonly services: MinionServices;
  /** A getter: a refresh replaces the dictionary. */
  readonly grains: Dict;
  readonly pillar: Dict;
  /** Only during a state run: what `observed` has read. */
  readonly observations?: Map<string, Promise<unknown>> | undefined;
  /** Only in a state with the global `runas`: the user of commands that name none. */
  readonly runas?: string | undefined;
  /** Only in a state or call with `output_loglevel: quiet`, whose commands stay out of the log. */
  readonly isQuiet?: boolean | undefined;
  /** Only for an `onlyif` or `unless`: what `cmd.retcode` starts the command with. */
  readonly conditions?: ConditionRunner | undefined;
}

export interface FunctionContext extends MinionRuntime {
  /** Absent when the function was called by a template or another function, not by a person or the master. */
  readonly job: JobSummary | undefined;
  /** Calls another function. Its errors are thrown, and its return code is not passed on. */
  call(name: string, callArguments: CallArguments): Promise<Value>;
  /** Marks the call as failed, or not, while it still returns a value. With a `reason`, `module.run` fails too. */
  setRetcode(retcode: number, reason?: string): void;
}
