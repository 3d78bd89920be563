import { type Client, type JobClient, succeeded } from '@muster/client';
import { type FunctionCall, jobId } from '@muster/protocol';
import { bindArguments, callArguments, messageOf } from '@muster/values';
import { EXIT } from '../exit.ts';
import { groupedDisplay, streamingDisplay } from '../jobs/display.ts';
import { LiveOutput } from '../jobs/live-output.ts';
import { watchRun } from '../jobs/run.ts';
import { problemsOf } from '../jobs/summary.ts';
import type { Printer } from '../output/printer.ts';
import { CLIENT_GRACE_MS, catchInterruption } from '../program.ts';
import { warn } from '../terminal.ts';

export const JOBS_FOLLOW = 'jobs.follow';

/** Minions that begin the job within this time are asked together. */
const GATHER_MS = 20;

/** Gives a function that asks a minion for its output from the beginning, once. */
function askerFor(client: Client, jid: string): (id: string) => void {
  const [asked, waiting] = [new Set<string>(), [] as string[]];
  const askAll = async (): Promise<void> => {
    const calls = [{ fun: 'saltutil.follow_job', arg: [jid] }];
    const { outcomes } = await client.run({ tgt: waiting.splice(0), tgt_type: 'list', calls });
    for (const each of outcomes.values())
      if (!succeeded(each)) warn(`${each.id} cannot be followed, so its output will come with its return`);
  };
  const complain = (error: unknown): void => warn(`The output will come only with the returns: ${messageOf(error)}`);
  return (id) => {
    if (asked.has(id)) return;
    asked.add(id);
    if (waiting.push(id) === 1) setTimeout(() => askAll().catch(complain), GATHER_MS);
  };
}

/** Runs in the command and not on the master, since it prints as it goes. */
export async function followJob(client: Client, { arg, words }: FunctionCall, printer: Printer): Promise<number> {
  const { jid } = bindArguments({ params: { jid: jobId } }, callArguments(arg, words));
  const live = new LiveOutput(printer);
  const display = live.displayOver((printer.format === 'grouped' ? groupedDisplay : streamingDisplay)(printer));
  const [since, ask] = [await client.eventCursor(), askerFor(client, jid)];
  const joining: Pick<JobClient, 'follow'> = {
    async *follow(_, options) {
      for await (const change of live.follow(client, jid, since, { ...options, masked: true })) {
        if (change.outcome === 'running') ask(change.id);
        yield change;
      }
    },
  };
  const interruption = catchInterruption(CLIENT_GRACE_MS);
  const run = {
    client,
    watcher: joining,
    display,
    signal: interruption.signal,
    hidesSilent: false,
    showsProgress: 'never' as const,
  };
  const isRollout = (await client.rolloutStatus(jid, run)) !== undefined;
  const result = await watchRun(run, { jid, minions: [], missing: [] }, isRollout ? { announce: warn } : undefined);
  const problems = problemsOf(result);
  for (const problem of problems) warn(problem);
  return interruption.exitCode() ?? (problems.length > 0 ? EXIT.failed : EXIT.ok);
}
