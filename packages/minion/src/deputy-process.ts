import { minionConfigFromOpts, minionPaths } from '@muster/config';
import { killProcessTree, readReport } from '@muster/host';
import { PlainCommand } from '@muster/modules';
import { decode } from '@muster/protocol';
import { MaskedJob, Secrets } from '@muster/runtime';
import { daemonCaller } from './daemon-socket.ts';
import { deputyNote, NOTE_VERSION } from './jobs/deputy-note.ts';
import { returnOf } from './jobs/execute.ts';
import { DAEMON_RESTART_MS, handOver } from './jobs/hand-over.ts';
import { Journal } from './jobs/journal.ts';
import { LiveOutput } from './jobs/live-output.ts';
import { processLogger } from './process-log.ts';

function takeUp(note: Buffer) {
  const { version, job, opts, secrets: decrypted } = deputyNote.read(decode(note));
  const [command] = job.calls.map(PlainCommand.of);
  if (version > NOTE_VERSION || !command) throw new Error(`This release cannot make the return of job ${job.jid}`);
  const { jid } = job;
  const config = minionConfigFromOpts(opts);
  const secrets = new Secrets(decrypted);
  secrets.withhold(new MaskedJob(job).texts);
  const log = secrets.guard(processLogger(config));
  const journal = new Journal(minionPaths(config).journalDir);
  const followers = (): number => journal.followers(jid);
  const live = new LiveOutput({ jid, master: daemonCaller(config, 0), secrets, log, followers });
  return { jid, config, command, secrets, log, journal, live, writer: live.open(command.liveStreams) };
}

/** The life of a deputy, which does with a supervisor's report what the daemon would. It starts no command. */
export async function runDeputyProcess(): Promise<void> {
  let taken: ReturnType<typeof takeUp> | undefined;
  const report = await readReport(process.stdin, {
    onNote(note) {
      taken = takeUp(note);
    },
    onOutput: (stream, chunk) => taken?.writer?.write(stream, chunk),
  });
  if (!taken || typeof report !== 'object') throw new Error("The supervisor's report broke off");
  const { jid, config, command, secrets, log, journal, live, writer } = taken;
  if (report.timedOut) killProcessTree(report.pid, 'SIGKILL');
  writer?.end();
  const jobReturn = returnOf(jid, command.conclude(report, log), secrets);
  await live.finish();
  await handOver(jobReturn, journal, daemonCaller(config, DAEMON_RESTART_MS));
}
