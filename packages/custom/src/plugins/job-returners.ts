// A job's return waits for each of its returners as a file, so that neither a slow returner nor a restart of the daemon
// loses it. Each returner has a queue and a process of its own, and gets one try at each return.
import { existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  decode,
  encode,
  funAndArg,
  type JobOrder,
  type JobReturn,
  makePrivateFolder,
  removeFile,
  returnerNames,
} from '@muster/protocol';
import { ArgumentMask, MaskedJob } from '@muster/runtime';
import { type Dict, dict, messageOf, t } from '@muster/values';
import { whyNoPlugin } from './finding.ts';
import { type PluginHost, runPlugin } from './host.ts';
import { PluginProcess } from './process.ts';

const VERSION = 1;
/** For each returner, so that one that hangs cannot fill the disk. */
const MOST_WAITING = { returns: 10_000, bytes: 1024 ** 3 };

export type ReturnedJob = Omit<JobOrder, 'tgt' | 'tgt_type'>;
type Ending = Pick<JobReturn, 'result' | 'masked'>;

export interface ReturnerFailure {
  readonly jid: string;
  readonly returner: string;
  readonly error: string;
  readonly schedule?: string | undefined;
}

/**
 * What a returner is given. Where it ends up has other readers than the job's starter, so it is masked like the job's
 * event. Only `ret_kwargs` is whole, since it may hold the returner's own password.
 */
function returnForReturners(id: string, job: ReturnedJob, { result, masked }: Ending): Dict {
  const mask = new MaskedJob(job);
  const { jid, user, schedule, metadata, ret_config, ret_kwargs } = job;
  const { success, retcode, out } = result;
  const { fun, arg } = funAndArg({ calls: mask.calls, multi: job.multi });
  return dict({
    ...{ success, retcode, out },
    return: mask.returned(masked === undefined ? result.return : masked),
    ...{ jid, id, fun, fun_args: arg, user, schedule },
    metadata: metadata === undefined ? undefined : mask.value(new ArgumentMask().within(metadata)),
    ...{ ret_config, ret_kwargs },
  });
}

/** For a command that has no daemon to leave it to. Gives the returners that failed, after it has logged why. */
export async function sendToReturners(
  host: PluginHost,
  id: string,
  job: ReturnedJob,
  ending: Ending,
): Promise<string[]> {
  const jobReturn = returnForReturners(id, job, ending);
  const failed: string[] = [];
  const sendings = returnerNames(job.ret).map(async (name) => {
    const process = new PluginProcess(`returner ${name}`, host.log);
    await runPlugin(host, process, { name, jobReturn }).catch((error) => {
      host.log.error(`The returner ${name} did not get the return: ${messageOf(error)}`);
      failed.push(name);
    });
    process.end();
  });
  await Promise.all(sendings);
  return failed;
}

interface Queue {
  readonly process: PluginProcess;
  /** The size of each file, by its job's id. The first is being sent. */
  readonly waiting: Map<string, number>;
  bytes: number;
}

export class JobReturners {
  readonly #queues = new Map<string, Queue>();
  readonly #stopping = new AbortController();

  constructor(
    private readonly host: PluginHost,
    private readonly folder: string,
    private readonly onFailure: (failure: ReturnerFailure) => void,
  ) {}

  get isIdle(): boolean {
    return [...this.#queues.values()].every(({ waiting }) => waiting.size === 0);
  }

  /** Takes up what an earlier daemon left. */
  resume(): void {
    for (const file of existsSync(this.folder) ? readdirSync(this.folder).sort() : []) {
      const [, jid, name] = /^(\d{20})\.([0-9a-f]+)$/.exec(file) ?? [];
      if (jid && name) this.#enqueue(Buffer.from(name, 'hex').toString(), jid, 0);
      else removeFile(join(this.folder, file));
    }
  }

  /** It neither waits for a returner nor throws. */
  take(id: string, job: ReturnedJob, readEnding: () => Ending): void {
    const { jid, schedule } = job;
    const { config, catalog } = this.host;
    let contents: Buffer | undefined;
    for (const returner of returnerNames(job.ret)) {
      try {
        const lack = whyNoPlugin('returners', returner, config.opts, catalog);
        if (lack !== undefined) throw new Error(lack);
        const { waiting, bytes = 0 } = this.#queues.get(returner) ?? {};
        if ((waiting?.size ?? 0) >= MOST_WAITING.returns || bytes >= MOST_WAITING.bytes)
          throw new Error(`${waiting?.size} returns of ${bytes} bytes in all wait for it already`);
        contents ??= encode({ version: VERSION, jobReturn: returnForReturners(id, job, readEnding()) });
        const path = this.#pathOf(returner, jid);
        makePrivateFolder(this.folder);
        writeFileSync(`${path}.new`, contents, { mode: 0o600 });
        renameSync(`${path}.new`, path);
        this.#enqueue(returner, jid, contents.length);
      } catch (error) {
        this.onFailure({ jid, returner, schedule, error: messageOf(error) });
      }
    }
  }

  /** What has not been sent stays for the next daemon. */
  stop(): void {
    this.#stopping.abort();
    for (const { process } of this.#queues.values()) process.end();
  }

  #pathOf(returner: string, jid: string): string {
    return join(this.folder, `${jid}.${Buffer.from(returner).toString('hex')}`);
  }

  #enqueue(returner: string, jid: string, bytes: number): void {
    const queue = this.#queues.get(returner) ?? {
      process: new PluginProcess(`returner ${returner}`, this.host.log),
      waiting: new Map(),
      bytes: 0,
    };
    this.#queues.set(returner, queue);
    if (queue.waiting.has(jid)) return;
    queue.waiting.set(jid, bytes);
    queue.bytes += bytes;
    // After the return has left for the master.
    if (queue.waiting.size === 1) setImmediate(() => void this.#drain(returner, queue));
  }

  async #drain(returner: string, queue: Queue): Promise<void> {
    const { signal } = this.#stopping;
    for (const [jid, bytes] of queue.waiting) {
      const path = this.#pathOf(returner, jid);
      let schedule: string | undefined;
      try {
        const { version, jobReturn } = t.record({ version: t.int, jobReturn: t.dict }).read(decode(readFileSync(path)));
        if (version > VERSION) throw new Error('the return was kept by a later release of Muster');
        schedule = t.string.optional().read(jobReturn.get('schedule'));
        await runPlugin(this.host, queue.process, { name: returner, jobReturn }, signal);
      } catch (error) {
        if (signal.aborted) return;
        this.onFailure({ jid, returner, schedule, error: messageOf(error) });
      }
      try {
        removeFile(path);
      } catch (error) {
        this.host.log.error(`${path} stays, and will go to its returner again: ${messageOf(error)}`);
      }
      queue.waiting.delete(jid);
      queue.bytes -= bytes;
    }
  }
}
