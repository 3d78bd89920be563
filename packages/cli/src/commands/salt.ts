import { isatty } from 'node:tty';
import {
  type Client,
  describeSilence,
  type PublishedJob,
  type RolloutRequest,
  succeeded,
  type Work,
} from '@muster/client';
import { loadClientConfig, type MasterConfig } from '@muster/config';
import { batchSizeOf, isOpen, returnerChoice } from '@muster/protocol';
import { dumpYaml, MusterError } from '@muster/values';
import { EXIT, passedThrough, UsageError } from '../exit.ts';
import { readCalls } from '../jobs/calls.ts';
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
import { randomSubset, reportNoMatch, selectMinions, targetOf } from '../jobs/selection.ts';
import { problemsOf, restartNotice, summaryText, tallyOf, WIDE_RULE } from '../jobs/summary.ts';
import { connectAs } from '../login.ts';
import { hidesNotices, returnersOf } from '../options/common.ts';
import { parseCommandLine } from '../options/parse.ts';
import { rolloutOf } from '../options/rollout.ts';
import { listTarget, readTarget, TARGET_OPTIONS, type Target } from '../options/target.ts';
import { openPrinter, type Printer } from '../output/printer.ts';
import { CLIENT_GRACE_MS, catchInterruption } from '../program.ts';
import { STDERR, say, warn } from '../terminal.ts';
import { SALT, type SaltOptions } from './salt-options.ts';

const SAFE_BATCH_SIZE = '8';

interface Invocation {
  readonly options: SaltOptions;
  readonly config: MasterConfig;
  readonly client: Client;
  readonly printer: Printer;
}

/** A job that is ready to start. */
interface Launch {
  readonly work: Pick<Work, 'calls' | 'multi'>;
  /** Absent for a plan, whose minions the master knows. */
  readonly target?: Target;
  readonly rollout: RolloutRequest | undefined;
  start(extras: Parameters<Start>[0], signal?: AbortSignal): Promise<PublishedJob>;
}

function incomplete(what: string): never {
  throw new MusterError('INCOMPLETE_COMMAND', `${what} is missing. Usage: salt ${SALT.usage}`);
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

/** The job's rollout, if it has the options of one or `--batch-safe-limit` makes it one. */
async function rolloutFor(
  options: SaltOptions,
  countMinions: () => Promise<number>,
): Promise<RolloutRequest | undefined> {
  const limit = options.batchSafeLimit ?? 0;
  const mayBeTooWide = !options.batch && limit > 1 && (options.subset ?? limit) >= limit;
  if (!mayBeTooWide || (await countMinions()) < limit) return rolloutOf(options);
  (options.static ? warn : say)('\nNOTICE: Too many minions targeted, switching to batch execution.');
  return rolloutOf({ ...options, batch: options.batchSafeSize ?? SAFE_BATCH_SIZE });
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

async function run(invocation: Invocation, launch: Launch): Promise<number> {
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

function deliveryOf(options: SaltOptions): Omit<Work, 'calls' | 'multi'> {
  const { timeout, deliverWithin, idempotencyKey, metadata } = options;
  return { timeout: timeout || undefined, deliverWithin, idempotencyKey, metadata, ...returnersOf(options) };
}

/**
 * A subset runs as a job on a list of ids, for each of which the target must still hold. The list differs from run to
 * run, so a repeat is known by the whole command.
 */
function forSubset(given: Work, target: Target, subset: number, rollout: RolloutRequest | undefined): Work {
  const work = { ...given, within: [target] };
  if (work.idempotencyKey === undefined) return work;
  const { calls, multi, plan, timeout, metadata } = work;
  const pacing = rollout && { ...rollout, gate: rollout.gate && { ...rollout.gate } };
  const asked = { calls: calls.map((call) => ({ ...call })), multi, plan, timeout, pacing, subset, metadata };
  return { ...work, partOf: { request: { ...target, ...asked, ...returnerChoice(work) }, part: '' } };
}

async function runJob(invocation: Invocation, whole: Target, calls: Launch['work']): Promise<number> {
  const { options, client } = invocation;
  const { subset, plan } = options;
  const rollout = await rolloutFor(options, async () => (await client.resolve(whole)).minions.length);
  if (options.deliverWithin && (rollout || subset || plan)) {
    throw new UsageError(
      '--deliver-within cannot be combined with a batch, a subset or a plan, since minions come back in any order',
    );
  }
  const given = { ...calls, ...deliveryOf(options), plan };
  const work = subset ? forSubset(given, whole, subset, rollout) : given;
  const target = subset ? targetOf(randomSubset(await selectMinions(client, whole), subset)) : whole;
  const start: Launch['start'] = (extras, signal) => {
    const job = { ...target, ...work, ...extras };
    return rollout ? client.startRollout({ ...job, ...rollout }, { signal }) : client.publish(job, { signal });
  };
  return run(invocation, { work, target, rollout, start });
}

async function minionsInPlan(client: Client, plan: string): Promise<number> {
  let count = 0;
  for await (const change of client.follow(plan, { masked: true })) if (succeeded(change)) count++;
  return count;
}

async function applyPlan(invocation: Invocation, plan: string): Promise<number> {
  const { options, client } = invocation;
  const rollout = await rolloutFor(options, () => minionsInPlan(client, plan));
  return run(invocation, {
    work: { calls: [{ fun: 'state.apply' }], multi: false },
    rollout,
    start: (extras, signal) => client.applyPlan(plan, { ...deliveryOf(options), ...extras, rollout }, { signal }),
  });
}

function checkCombination(options: SaltOptions, words: readonly string[]): void {
  if (options.follow && options.async)
    throw new UsageError('--follow cannot be combined with --async. To join a job later, use salt-run jobs.follow');
  if (options.applyPlan === undefined) return;
  if (words.length > 0) throw new UsageError('--apply-plan takes no target and no function, since the plan has them');
  const choosing = [...Object.keys(TARGET_OPTIONS), 'plan', 'subset', 'previewTarget', 'doc', 'deliverWithin'];
  const other = (choosing as (keyof SaltOptions)[]).find((name) => options[name] !== undefined);
  if (other) throw new UsageError(`--apply-plan cannot be combined with ${SALT.options[other].names.at(-1)}`);
}

/** Not `AbortSignal.any`: in Node 20 a timeout given to it can be collected before it fires. */
function withDeadline(signal: AbortSignal, seconds: number): AbortSignal {
  const controller = new AbortController();
  signal.addEventListener('abort', () => controller.abort());
  setTimeout(() => controller.abort(), seconds * 1000);
  return controller.signal;
}

async function previewTarget(client: Client, target: Target, printer: Printer): Promise<number> {
  const { minions, undecided } = await client.resolve(target);
  printer.print(minions);
  for (const id of undecided) warn(`${id}: the grains or pillar that the target needs are unknown`);
  if (undecided.length > 0) return EXIT.failed;
  if (minions.length > 0) return EXIT.ok;
  throw new MusterError('NO_MATCH', 'no minion matches the target');
}

async function open(options: SaltOptions): Promise<Invocation> {
  const config = loadClientConfig(options.configDir);
  const printer = openPrinter(options, config.opts);
  return { options, config, printer, client: await connectAs(config, options) };
}

export async function salt(argv: readonly string[]): Promise<number> {
  const { options, words } = parseCommandLine(SALT, argv);
  if (options.configDump) {
    say(dumpYaml(loadClientConfig(options.configDir).opts, { flow: false }).trimEnd());
    return EXIT.ok;
  }
  checkCombination(options, words);
  if (options.applyPlan !== undefined) return applyPlan(await open(options), options.applyPlan);
  const [expression, fun, ...rest] = options.doc ? [words[0] ?? '*', 'sys.doc', ...words.slice(1)] : words;
  const target = readTarget(expression ?? incomplete('The target'), options);
  const calls = options.previewTarget
    ? undefined
    : readCalls(fun ?? incomplete('The function'), rest, {
        separator: options.argsSeparator,
        noParse: options.noParse,
      });

  const invocation = await open(options);
  const { client, printer } = invocation;
  if (!calls) return previewTarget(client, target, printer);
  return runJob(invocation, target, calls).catch((error) => reportNoMatch(error, printer));
}
