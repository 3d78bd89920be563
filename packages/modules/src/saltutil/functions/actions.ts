import { constants } from 'node:os';
import { join } from 'node:path';
import { minionPaths } from '@muster/config';
import { reloadCustom } from '@muster/custom';
import { ExecutionError, type Host } from '@muster/host';
import {
  defineFunction,
  type ExecutionFunction,
  type FunctionContext,
  flag,
  moot,
  type RunningJob,
} from '@muster/runtime';
import { type Schema, t } from '@muster/values';

const HIGHEST_SIGNAL = 64;
const ENDING_SIGNALS = ['SIGKILL', 'SIGTERM', 'SIGINT', 'SIGQUIT'] as const;
const SWEEPS = ['saltutil.kill_all_jobs', 'saltutil.term_all_jobs'];

function signalSchema(): Schema<number> {
  return t.text.refined("a signal's number or name", (word) => {
    const named = Object.entries(constants.signals).find(([name]) =>
      [name, name.slice(3)].includes(word.toUpperCase()),
    );
    return named?.[1] ?? (/^\d+$/.test(word) && Number(word) <= HIGHEST_SIGNAL ? Number(word) : undefined);
  });
}

function signalJob(host: Host, { jid, pid }: RunningJob, signal: number): string {
  const reached = host.killProcessTree(pid, signal).length > 0;
  return reached
    ? `Signal ${signal} sent to job ${jid} at pid ${pid}`
    : `Job ${jid} has no process left that can be signalled`;
}

function removal(jid: string): string {
  return `Job ${jid} was taken out of the queue, and will not run`;
}

/** The queue is asked first, since a job only ever moves from there to a process. */
async function signalById({ host, services }: FunctionContext, jid: string, signal: number): Promise<string> {
  if (ENDING_SIGNALS.some((name) => constants.signals[name] === signal)) {
    if ((await services.jobs.withdraw(jid)).length > 0) return removal(jid);
  } else if (await services.jobs.isQueued(jid)) {
    throw new ExecutionError(`job ${jid} waits for its turn, and has no process to signal yet`);
  }
  const job = (await services.jobs.running()).find((running) => running.jid === jid);
  return job ? signalJob(host, job, signal) : '';
}

async function signalAll({ host, services }: FunctionContext, signal: number): Promise<string[]> {
  const withdrawn = await services.jobs.withdraw();
  // Two sweeps that froze each other would never be thawed.
  const jobs = (await services.jobs.running()).filter(({ fun }) => ![fun].flat().some((name) => SWEEPS.includes(name)));
  return [...jobs.map((job) => signalJob(host, job, signal)), ...withdrawn.map(removal)];
}

export function saltutilActions(): ExecutionFunction[] {
  const { SIGKILL, SIGTERM } = constants.signals;
  const example = '20250101120000123456';
  return [
    defineFunction({
      name: 'saltutil.kill_job',
      summary: 'Kill a running job and every process that it started. A queued job never starts.',
      example,
      params: { jid: t.text },
      run: ({ jid }, context) => signalById(context, jid, SIGKILL),
    }),
    defineFunction({
      name: 'saltutil.term_job',
      summary: 'Send SIGTERM to a running job and every process that it started. A queued job never starts.',
      example,
      params: { jid: t.text },
      run: ({ jid }, context) => signalById(context, jid, SIGTERM),
    }),
    defineFunction({
      name: 'saltutil.signal_job',
      summary: 'Send a signal to a running job and every process that it started.',
      example: `${example} 15`,
      params: { jid: t.text, sig: signalSchema() },
      run: ({ jid, sig }, context) => signalById(context, jid, sig),
    }),
    defineFunction({
      name: 'saltutil.kill_all_jobs',
      summary: 'Kill every running job, and empty the queue.',
      run: (_, context) => signalAll(context, SIGKILL),
    }),
    defineFunction({
      name: 'saltutil.term_all_jobs',
      summary: 'Send SIGTERM to every running job, and empty the queue.',
      run: (_, context) => signalAll(context, SIGTERM),
    }),
    defineFunction({
      name: 'saltutil.refresh_grains',
      summary: 'Collect the grains again, report them to the master, and refresh the pillar, which depends on them.',
      options: { refresh_pillar: flag.default(true), clean_pillar_cache: moot('The pillar is always compiled anew.') },
      keywords: true,
      async run({ refresh_pillar }, { services }) {
        await services.data.refreshGrains();
        if (refresh_pillar) await services.data.refreshPillar();
        return true;
      },
    }),
    defineFunction({
      name: 'saltutil.clear_cache',
      summary: 'Remove the copies of served and downloaded files. Jobs, custom modules, backups and data stay.',
      async run(_, { config, host, services }) {
        for (const folder of ['files', 'downloads', 'localfiles'])
          await host.fs.promises.rm(join(minionPaths(config).cacheDir, folder), { recursive: true, force: true });
        services.files.forget('');
        return true;
      },
    }),
    defineFunction({
      name: 'sys.reload_modules',
      summary: 'Ask the synced custom modules again what they offer.',
      run: (_, context) => reloadCustom(context).then(() => true),
    }),
    defineFunction({
      name: 'saltutil.refresh_modules',
      summary: 'Ask the synced custom modules again what they offer, and collect the grains again.',
      options: { async: moot('It always waits.') },
      keywords: true,
      async run(_, context) {
        await reloadCustom(context);
        await context.services.data.refreshGrains();
        return true;
      },
    }),
  ];
}
