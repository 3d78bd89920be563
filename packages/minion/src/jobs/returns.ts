import type { ChildProcess } from 'node:child_process';
import { constants } from 'node:os';
import type { Logger } from '@muster/config';
import { encode, JOB_DESCRIPTION_BYTES, type JobOrder, type JobReturn, type RecalledJob } from '@muster/protocol';
import { messageOf } from '@muster/values';
import type { Uplink } from '../link/uplink.ts';
import { failure } from './execute.ts';
import type { HeldJobs } from './held-jobs.ts';
import type { Journal } from './journal.ts';
import { Outbox } from './outbox.ts';

/** What to report if a job has left no result. */
export interface Exit {
  readonly why: string;
  readonly retcode?: number;
}

/** Of a process that has ended. */
export function exitOf({ exitCode: code, signalCode: signal }: ChildProcess): Exit {
  if (signal) return { why: `its process was ended by ${signal}`, retcode: 128 + constants.signals[signal] };
  return { why: `its process exited with code ${code} and left no result` };
}

export interface ReturnsParts {
  readonly jobs: Pick<HeldJobs, 'get' | 'entries' | 'acknowledge' | 'release'>;
  readonly journal: Pick<Journal, 'readJob' | 'readReturn' | 'recordReturn' | 'returnBytes'>;
  readonly uplink: Pick<Uplink, 'call' | 'isConnected'>;
  readonly log: Logger;
  /** A job that names returners has ended. It must neither wait nor throw. */
  readonly relay?: (job: JobOrder, read: () => JobReturn, isJournalled: boolean) => void;
  /** The master has stored a run of this scheduled job, under an id of its own making. */
  readonly onReported?: ((schedule: string, jid: string) => void) | undefined;
}

const UNREADABLE = { why: 'its return has gone from the journal' };

export function interruption(jid: string, { why, retcode }: Exit): JobReturn {
  const result = failure(`The job was interrupted: ${why}. It will not run again.`, retcode);
  return { jid, interrupted: true, result, masked: undefined };
}

function recall({ calls, multi, user, secrets, store }: JobOrder): RecalledJob {
  const whole = { calls, multi, user, secrets, store };
  return encode(whole).length <= JOB_DESCRIPTION_BYTES ? whole : { multi, user: user.slice(0, 1000), store };
}

/** Ends each job with the first return that it gets, and releases the job once the master has stored that return. */
export class Returns {
  readonly #outbox: Outbox;

  constructor(private readonly parts: ReturnsParts) {
    const { jobs, uplink, log } = parts;
    this.#outbox = new Outbox({
      log,
      isConnected: () => uplink.isConnected,
      send: (jobReturn) => this.#send(jobReturn),
      onStored: (jid) => jobs.release(jid),
    });
  }

  /** Takes a return that is not in the journal, and says whether it is safe with the master by now. */
  finish(jobReturn: JobReturn): boolean {
    const held = jobReturn.refused && this.parts.jobs.get(jobReturn.jid);
    // The job was not meant for this minion, and has no return.
    if (held) held.forReturners = undefined;
    this.#post(jobReturn.jid, () => jobReturn, 0);
    return !this.parts.jobs.get(jobReturn.jid);
  }

  /** Sends a journalled job's return while it is written beside the job, and says whether that has worked. */
  async keep(jobReturn: JobReturn): Promise<boolean> {
    const { journal } = this.parts;
    const { jid } = jobReturn;
    let unwritten: JobReturn | undefined = jobReturn;
    this.#post(jid, () => unwritten ?? journal.readReturn(jid) ?? interruption(jid, UNREADABLE), 0);
    try {
      await journal.recordReturn(jobReturn);
    } catch {
      return false;
    }
    unwritten = undefined;
    return true;
  }

  /** Takes the return that a job's process has left in the journal, or reports that it has left none. */
  collect(jid: string, exit: Exit): void {
    const { journal } = this.parts;
    this.#post(jid, () => journal.readReturn(jid) ?? interruption(jid, exit), journal.returnBytes(jid));
  }

  /** Called when a session begins. */
  sendKept(): void {
    const { jobs } = this.parts;
    for (const [jid, held] of jobs.entries()) {
      held.isCarriedOver = true;
      // It may have started since the sign-in listed it.
      if (held.phase === 'started') jobs.acknowledge(jid, held);
    }
    this.#outbox.flush();
  }

  #post(jid: string, read: () => JobReturn, bytes: number): void {
    const { jobs } = this.parts;
    const held = jobs.get(jid);
    if (!held || held.phase === 'finished') return;
    held.phase = 'finished';
    // Before the job can leave the journal.
    if (held.forReturners) this.parts.relay?.(held.forReturners, read, held.journalling !== undefined);
    held.forReturners = undefined;
    const { job, onEnd } = held.own ?? {};
    const isForMaster = job?.tgt !== null;
    try {
      onEnd?.(read());
      if (!isForMaster) jobs.release(jid);
    } catch (error) {
      onEnd?.(interruption(jid, { why: `its return cannot be read: ${messageOf(error)}` }));
    }
    if (isForMaster) this.#outbox.add(jid, read, bytes);
  }

  async #send({ jid, ...ending }: JobReturn): Promise<void> {
    const { jobs, uplink, journal, onReported } = this.parts;
    const held = jobs.get(jid);
    const { calls: [call] = [], user = '', schedule, metadata, secrets } = held?.own?.job ?? {};
    if (call) {
      const report = { ...ending, call, user, schedule, metadata, secrets, origin: jid };
      const stored = await uplink.call('job.report', report);
      if (schedule !== undefined) onReported?.(schedule, stored.jid);
    } else {
      const order = held?.isCarriedOver ? (held.order ?? journal.readJob(jid)) : undefined;
      await uplink.call('job.return', { jid, ...ending, recalled: order && recall(order) });
    }
  }
}
