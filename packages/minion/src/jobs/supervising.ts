// Starting Node costs ten times what a short command does. So the daemon itself plans a plain command and makes its
// return, and a small supervisor is the job's process. That keeps the command's output until the return is on a disk.
// If the daemon cannot see to it, the supervisor starts a deputy (`deputy-process.ts`), which journals the same return.
import { ownProcessEnvironment } from '@muster/config';
import type { CustomCatalog } from '@muster/custom';
import { type Deputy, Supervisor } from '@muster/host';
import { PlainCommand } from '@muster/modules';
import { type CompiledPillar, encode, type JobOrder, type JobReturn, withCause } from '@muster/protocol';
import { MaskedJob, type MinionRuntime } from '@muster/runtime';
import { DEPUTY_ROLE, type DeputyNote, NOTE_VERSION } from './deputy-note.ts';
import { isBlackedOut, returnOf } from './execute.ts';
import type { Journal } from './journal.ts';
import type { ProcessPool } from './process-pool.ts';

export interface SupervisingParts {
  readonly runtime: MinionRuntime;
  readonly journal: Pick<Journal, 'pathOf'>;
  readonly custom: Pick<CustomCatalog, 'offers'>;
  readonly jobProgram: string;
  readonly supervisors: Pick<ProcessPool<Supervisor>, 'take'>;
}

/** A job whose supervisor waits for its order. */
export interface Supervised {
  readonly supervisor: Supervisor;
  /** Gives nothing if the return is left to the deputy, or if the supervisor was killed. */
  run(): Promise<JobReturn | 'unstarted' | undefined>;
}

function plainCommandOf(job: JobOrder, { runtime, custom }: SupervisingParts): PlainCommand | undefined {
  const [call] = job.calls;
  if (!call || job.multi || job.follow) return undefined;
  const command = PlainCommand.of(call);
  const isPlain =
    command?.canBeSupervised(runtime) &&
    !custom.offers('modules', call.fun) &&
    !isBlackedOut(runtime, job, call.fun) &&
    // The daemon's log hides only the pillar's secrets.
    new MaskedJob(job).texts.length === 0;
  return isPlain ? command : undefined;
}

/** Nothing if the job needs Node, as every job does whose pillar the daemon does not hold. */
export function startSupervised(
  job: JobOrder,
  pillar: CompiledPillar | undefined,
  parts: SupervisingParts,
): Supervised | undefined {
  const { runtime, journal, jobProgram, supervisors } = parts;
  const command = pillar && plainCommandOf(job, parts);
  if (!pillar || !command) return undefined;
  const { jid } = job;
  // A copy, since each reading of the real one is slow.
  const env = { ...process.env };
  const supervisor = supervisors.take(() => Supervisor.start(env));
  if (!supervisor) return undefined;
  const { config, log, services } = runtime;
  return {
    supervisor,
    async run() {
      const note: DeputyNote = { version: NOTE_VERSION, job, opts: config.opts, secrets: pillar.secrets };
      const deputy: Deputy = {
        argv: [process.execPath, jobProgram, DEPUTY_ROLE, jid],
        env: ownProcessEnvironment(env),
        folders: ['/'],
        note: encode(note),
        watchedIf: journal.pathOf(jid, 'follow'),
        wantedIf: journal.pathOf(jid, 'job'),
      };
      const report = await supervisor.run(command.launch(withCause(env, supervisor.pid, job.cause), log), deputy);
      if (typeof report !== 'object') return report;
      try {
        return returnOf(jid, command.conclude(report, log), services.secrets);
      } catch (err) {
        // Thrown on, it would be reported as a job that did not run.
        log.error({ err, jid }, "A command's return could not be made, and is left to a deputy");
        return undefined;
      }
    },
  };
}
