import { appendFileSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  decode,
  encode,
  type JobOrder,
  type JobReturn,
  jobOrder,
  jobReturn,
  makePrivateFolder,
  removeFile,
  removeTree,
  replaceFileDurably,
  writeFileDurably,
} from '@muster/protocol';
import { processIdentityOf } from '@muster/runtime';
import { codeOf, MusterError, type Plain, type Schema, t } from '@muster/values';

const VERSION = 1;
const envelope = t.record({ version: t.int, entry: t.any });
const processEntry = t.record({ pid: t.int, birth: t.string });

const KINDS = ['job', 'pid', 'return', 'follow', 'relayed'] as const;
type Kind = (typeof KINDS)[number];

/**
 * The jobs that this minion has taken and whose returns the master has not yet stored. A job has up to five files:
 * `JID.job` before it starts, `JID.pid` for its process, `JID.return`, `JID.follow` with a byte for each follower, and
 * `JID.relayed` once the return waits for its returners.
 */
export class Journal {
  constructor(private readonly folder: string) {}

  /** The jobs left from an earlier run. Only the daemon calls this, once it knows that it is the only one. */
  recover(): string[] {
    makePrivateFolder(this.folder);
    const jids = this.#jidsWith('job');
    const known = new Set(jids);
    for (const name of readdirSync(this.folder)) {
      if (!known.has(name.slice(0, name.indexOf('.')))) removeTree(join(this.folder, name));
    }
    // Refuses now, and not job by job, if a later release wrote these.
    for (const jid of jids) this.#read(jid, 'job', jobOrder);
    return jids;
  }

  async recordJob(job: JobOrder): Promise<void> {
    makePrivateFolder(this.folder);
    await writeFileDurably(this.pathOf(job.jid, 'job'), this.#encode(job));
  }

  /** Not synced: whatever loses this file also ends the process. */
  recordProcess(jid: string, pid: number): void {
    writeFileSync(this.pathOf(jid, 'pid'), this.#encode({ pid, birth: processIdentityOf(pid) ?? '' }), { mode: 0o600 });
  }

  /** For a process that lives on after its job. False if the journal still names it. */
  forgetProcess(jid: string): boolean {
    try {
      removeFile(this.pathOf(jid, 'pid'));
      return true;
    } catch {
      return false;
    }
  }

  recordReturn(entry: JobReturn): Promise<void> {
    return writeFileDurably(this.pathOf(entry.jid, 'return'), this.#encode(entry));
  }

  /** For a job's own process, which has nothing else to do and so need not start Node's thread pool. */
  async recordOwnReturn(entry: JobReturn): Promise<void> {
    replaceFileDurably(this.pathOf(entry.jid, 'return'), this.#encode(entry));
  }

  livingProcess(jid: string): number | undefined {
    const entry = this.#read(jid, 'pid', processEntry);
    return entry && processIdentityOf(entry.pid) === entry.birth ? entry.pid : undefined;
  }

  holds(jid: string): boolean {
    return existsSync(this.pathOf(jid, 'job'));
  }

  readJob(jid: string): JobOrder | undefined {
    return this.#read(jid, 'job', jobOrder);
  }

  /** Nothing if the file is absent or torn. */
  readReturn(jid: string): JobReturn | undefined {
    return this.#read(jid, 'return', jobReturn);
  }

  /** 0 if the file cannot be seen. Reading it then tells why. */
  returnBytes(jid: string): number {
    return this.#sizeOf(jid, 'return');
  }

  /** False unless the job runs. Its process looks for followers from time to time. */
  addFollower(jid: string): boolean {
    if (!this.#jidsWith('pid').includes(jid) || this.#runningProcess(jid) === undefined) return false;
    appendFileSync(this.pathOf(jid, 'follow'), '.', { mode: 0o600 });
    return true;
  }

  /** So that a later daemon does not give the return to its returners again. */
  noteRelayed(jid: string): void {
    try {
      writeFileSync(this.pathOf(jid, 'relayed'), '', { mode: 0o600 });
    } catch {
      // At worst they get it twice.
    }
  }

  isRelayed(jid: string): boolean {
    return existsSync(this.pathOf(jid, 'relayed'));
  }

  followers(jid: string): number {
    return this.#sizeOf(jid, 'follow');
  }

  running(): (JobOrder & { pid: number })[] {
    return this.#jidsWith('pid').flatMap((jid) => {
      const pid = this.#runningProcess(jid);
      const job = pid === undefined ? undefined : this.#read(jid, 'job', jobOrder);
      return job && pid !== undefined ? [{ ...job, pid }] : [];
    });
  }

  /** The job's own file goes first, so that a crash in between does not leave it looking unfinished. */
  forget(jid: string): void {
    for (const kind of KINDS) removeFile(this.pathOf(jid, kind));
  }

  pathOf(jid: string, kind: Kind): string {
    return join(this.folder, `${jid}.${kind}`);
  }

  #runningProcess(jid: string): number | undefined {
    return existsSync(this.pathOf(jid, 'return')) ? undefined : this.livingProcess(jid);
  }

  #sizeOf(jid: string, kind: Kind): number {
    try {
      return statSync(this.pathOf(jid, kind), { throwIfNoEntry: false })?.size ?? 0;
    } catch {
      return 0;
    }
  }

  #jidsWith(kind: Kind): string[] {
    const names = existsSync(this.folder) ? readdirSync(this.folder) : [];
    return names.flatMap((name) => (name === `${/^\d{20}/.exec(name)?.[0]}.${kind}` ? [name.slice(0, 20)] : [])).sort();
  }

  #encode(entry: Plain): Buffer {
    return encode({ version: VERSION, entry });
  }

  #read<T>(jid: string, kind: Kind, schema: Schema<T>): T | undefined {
    const path = this.pathOf(jid, kind);
    try {
      const { version, entry } = envelope.read(decode(readFileSync(path)));
      if (version <= VERSION) return schema.read(entry);
    } catch (error) {
      if (error instanceof MusterError || codeOf(error) === 'ENOENT') return undefined;
      throw error;
    }
    throw new MusterError('JOURNAL_UNUSABLE', `${path} was written by a later release of Muster`);
  }
}
