// What `salt` does with a job that is ready: it starts the job, shows it, and ends with a summary and an exit code.
import { isatty } from 'node:tty';
import {
  type Client,
  describeSilence,
  type PublishedJob,
  type RolloutRequest,
  succeeded,
  type Work,
} from '@muster/client';
import type { MasterConfig } from '@muster/config';
import { batchSizeOf, isOpen } from '@muster/protocol';
import { EXIT, passedThrough } from '../exit.ts';
import {
  batchDisplay,
  type Display,
  docsDisplay,
  groupedDisplay,
  planDisplay,
  staticDisplay,
  streamingDisplay,
} from '../jobs/display.ts';
import { LiveOutput } from '../jobs/live-output.ts';
import { showsLiveStates, withLiveStates } from '../jobs/live-states.ts';
import { watchReturners } from '../jobs/returner-errors.ts';
import { type RunResult, type Start, type Watcher, watchRun } from '../jobs/run.ts';
import { selectMinions } from '../jobs/selection.ts';
import { problemsOf, restartNotice, summaryText, tallyOf, WIDE_RULE } from '../jobs/summary.ts';
import { hidesNotices, returnersOf } from '../options/common.ts';
import { listTarget, type Target } from '../options/target.ts';
import type { Printer } from '../output/printer.ts';
import { CLIENT_GRACE_MS, catchInterruption } from '../program.ts';
import { STDERR, say, warn } from '../terminal.ts';
import type { SaltOptions } from './salt-options.ts';

export interface Invocation {
  readonly options: SaltOptions;
  readonly config: MasterConfig;
  readonly client: Client;
  readonly printer: Printer;
}

/** A job that is ready to start. */
export interface Launch {
  readonly work: Pick<Work, 'calls' | 'multi'>;
  /** Absent for a plan, whose minions the master knows. */
  readonly target?: Target;
  readonly rollout: RolloutRequest | undefined;
  start(extras: Parameters<Start>[0], signal?: AbortSignal): Promise<PublishedJob>;
}

/** Whether a program reads the returns of a plan, and not a person. */
function isPlanParsed({ options, printer }: Pick<Invocation, 'options' | 'printer'>): boolean {
  return options.out !== undefined && printer.format !== 'grouped';
}

function displayFor({ options, printer }: Invocation, { work, rollout }: Launch): Display {
  if (!work.multi && work.calls[0]?.fun === 'sys.doc') return docsDisplay(printer);
  if (options.plan && !isPlanParsed({ options, printer })) return planDisplay(printer);
  if (printer.format === 'grouped') return groupedDisplay(printer, work.calls);
  if (options.static) return staticDisplay(printer);
  return rollout ? batchDisplay(printer) : streamingDisplay(printer);
}

/** On how many minions the job runs at a time, as far as that is known. */
async function widthOf(client: Client, { target, rollout }: Launch): Promise<number> {
  const present = target ? (await client.resolve(target)).present.length : Number.MAX_SAFE_INTEGER;
  return Math.min(present, batchSizeOf(String(rollout?.size ?? present), present));
}

/** Adds what is shown while the job runs. */
function watching(invocation: Invocation, launch: Launch): { watcher: Watcher; display: Display } {
  const { options, client, printer } = invocation;
  const { follow = false } = options;
  const display = displayFor(invocation, launch);
  const names = launch.work.calls.map(({ fun }) => fun);
  if (follow && names.every((fun) => fun.startsWith('cmd.'))) {
    const live = new LiveOutput(printer, options.static);
    return { watcher: live.watcher(client), display: live.displayOver(display) };
  }
  const showsStates = (fun: string): boolean =>
    follow ? fun.startsWith('state.') : !options.static && !options.plan && showsLiveStates(fun, printer);
  if (names.some(showsStates))
    return { watcher: withLiveStates(client, printer, follow ? undefined : () => widthOf(client, launch)), display };
  if (follow) warn('Only cmd and state functions can be followed, so the returns are printed as usual.');
  return { watcher: { start: (start) => start({}), follow: (jid, asked) => client.follow(jid, asked) }, display };
}

/** Does not wait, but who cannot get the job is known at once. */
async function runAsync({ client, options }: Invocation, { start, target, rollout }: Launch): Promise<number> {
  const { jid, minions } = await start({});
  say(`Executed ${rollout ? 'batch ' : ''}command with job ID: ${jid}`);
  const { unreachable } = await selectMinions(
    client,
    target ?? listTarget(minions),
    options.deliverWithin !== undefined,
  );
  for (const verdict of unreachable) warn(`${verdict.id}: ${describeSilence({ ...verdict, jid })}`);
  return unreachable.length > 0 ? EXIT.failed : EXIT.ok;
}

function announceJob({ options, config }: Invocation, { rollout }: Launch, jid: string): void {
  // Nothing may come before the one document of --static.
  const tell = options.static ? warn : say;
  if (options.verbose) tell(`Executing job with jid ${jid}\n${WIDE_RULE}\n`);
  else if (options.showJid ?? config.show_jid) tell(`jid: ${jid}`);
  // Salt's users expect Ctrl-C to end a batch.
  if (rollout && isatty(STDERR)) warn(`Ctrl-C leaves this rollout running. To stop it: salt-run batch.stop ${jid}`);
}

function conclude({ options, config }: Invocation, result: RunResult): number {
  if (options.summary ?? config.cli_summary) {
    // Salt prints no summary in these modes, so scripts do not expect one among the returns.
    const isParsed = result.isRollout || options.static || options.out !== undefined;
    (isParsed ? warn : say)(summaryText(tallyOf(result), options.verbose ?? false));
  }
  const problems = problemsOf(result);
  const restarted = restartNotice(result);
  if (restarted && !hidesNotices(options)) warn(restarted);
  if (problems.length === 0) return EXIT.ok;
  if (!hidesNotices(options)) for (const problem of problems) warn(problem);
  if (!result.isRollout) return EXIT.failed;
  return passedThrough(
    result.verdicts.reduce<number>((highest, { result }) => Math.max(highest, result?.retcode ?? 0), EXIT.failed),
  );
}

/** The id is the last word, for scripts. Where a program reads the returns, it goes to standard error. */
function announcePlan(invocation: Invocation, { jid, verdicts }: RunResult): void {
  const tell = isPlanParsed(invocation) ? warn : say;
  if (verdicts.some(({ outcome }) => outcome === 'master_gone' || (outcome !== 'no_key' && isOpen(outcome))))
    warn(`The plan is not finished. Read all of it before you apply it: salt-run jobs.follow ${jid} --out=grouped`);
  else if (verdicts.some(succeeded)) tell(`\nTo apply this plan: salt --apply-plan ${jid}`);
  else warn('There is no plan, since the dry run succeeded on no minion.');
}

export async function run(invocation: Invocation, launch: Launch): Promise<number> {
  const { options, config, client } = invocation;
  if (options.async) return runAsync(invocation, launch);
  const interruption = catchInterruption(CLIENT_GRACE_MS);
  const signal =
    options.maxWait === undefined ? interruption.signal : withDeadline(interruption.signal, options.maxWait);
  const { watcher, display } = watching(invocation, launch);
  const warnOfReturners = returnersOf(options).ret ? await watchReturners(client) : undefined;
  const job = await watcher.start((extras) => launch.start(extras, signal));
  announceJob(invocation, launch, job.jid);
  const hidesSilent = options.hideTimeout ?? !(options.showTimeout ?? config.show_timeout);
  const showsProgress = options.progress ? 'at once' : 'in time';
  const result = await watchRun(
    { client, watcher, display, signal, hidesSilent, showsProgress },
    job,
    launch.rollout && { announce: display.add ? say : undefined },
  );
  await warnOfReturners?.(result.verdicts);
  const exitCode = conclude(invocation, result);
  if (options.plan) announcePlan(invocation, result);
  return interruption.exitCode() ?? exitCode;
}

/** Not `AbortSignal.any`: in Node 20 a timeout given to it can be collected before it fires. */
function withDeadline(signal: AbortSignal, seconds: number): AbortSignal {
  const controller = new AbortController();
  signal.addEventListener('abort', () => controller.abort());
  setTimeout(() => controller.abort(), seconds * 1000);
  return controller.signal;
}
