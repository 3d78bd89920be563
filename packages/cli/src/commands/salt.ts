import { type Client, describeSilence, tally, type Verdict, type Work } from '@muster/client';
import { loadClientConfig, type MasterConfig } from '@muster/config';
import { returnerChoice } from '@muster/protocol';
import { dumpYaml, MusterError } from '@muster/values';
import { EXIT, passedThrough, UsageError } from '../exit.ts';
import { readCalls } from '../jobs/calls.ts';
import { batchDisplay, type Display, docsDisplay, staticDisplay, streamingDisplay } from '../jobs/display.ts';
import { LiveOutput } from '../jobs/live-output.ts';
import { showsLiveStates, withLiveStates } from '../jobs/live-states.ts';
import { watchReturners } from '../jobs/returner-errors.ts';
import { type BatchPlan, type Run, runAtOnce, runInBatches, targetOf } from '../jobs/run.ts';
import { randomSubset, reportNoMatch, selectMinions } from '../jobs/selection.ts';
import { complaint, summaryText, WIDE_RULE } from '../jobs/summary.ts';
import { connectAs } from '../login.ts';
import { hidesNotices, returnersOf } from '../options/common.ts';
import { parseCommandLine } from '../options/parse.ts';
import { readTarget, type Target } from '../options/target.ts';
import { openPrinter, type Printer } from '../output/printer.ts';
import { CLIENT_GRACE_MS, catchInterruption } from '../program.ts';
import { say, warn } from '../terminal.ts';
import { SALT, type SaltOptions } from './salt-options.ts';

const SAFE_BATCH_SIZE = { amount: 8, isPercent: false };

interface Invocation {
  readonly options: SaltOptions;
  readonly config: MasterConfig;
  readonly client: Client;
  readonly printer: Printer;
  readonly work: Work;
}

function incomplete(what: string): never {
  throw new MusterError('INCOMPLETE_COMMAND', `${what} is missing. Usage: salt ${SALT.usage}`);
}

function displayFor({ options, printer, work }: Invocation, isBatch: boolean): Display {
  if (!work.multi && work.calls[0]?.fun === 'sys.doc') return docsDisplay(printer);
  if (options.static) return staticDisplay(printer);
  return isBatch ? batchDisplay(printer) : streamingDisplay(printer);
}

/** Adds what is shown while the job runs. */
function watching({ options, client, printer, work }: Invocation, display: Display): Pick<Run, 'client' | 'display'> {
  const { follow = false } = options;
  const names = work.calls.map(({ fun }) => fun);
  if (follow && names.every((fun) => fun.startsWith('cmd.'))) {
    const live = new LiveOutput(printer, options.static);
    return { client: live.publishingThrough(client), display: live.displayOver(display) };
  }
  const showsStates = (fun: string): boolean =>
    follow ? fun.startsWith('state.') : !options.static && showsLiveStates(fun, printer);
  if (names.some(showsStates)) return { client: withLiveStates(client, printer, follow), display };
  if (follow) warn('Only cmd and state functions can be followed, so the returns are printed as usual.');
  return { client, display };
}

async function batchPlan({ options, client }: Invocation, target: Target): Promise<BatchPlan | undefined> {
  const pacing = { waitSeconds: options.batchWait ?? 0, failhard: options.failhard ?? false };
  if (options.batch) return { size: options.batch, ...pacing };
  const limit = options.batchSafeLimit ?? 0;
  if (limit <= 1 || (options.subset ?? limit) < limit) return undefined;
  if ((await client.resolve(target)).minions.length < limit) return undefined;
  (options.static ? warn : say)('\nNOTICE: Too many minions targeted, switching to batch execution.');
  return { size: options.batchSafeSize ?? SAFE_BATCH_SIZE, ...pacing };
}

/** Does not wait, but who cannot get the job is known at once. */
async function runAsync({ client, work }: Invocation, target: Target): Promise<number> {
  const { jid } = await client.publish({ ...target, ...work });
  say(`Executed command with job ID: ${jid}`);
  const { unreachable } = await selectMinions(client, target, work.deliverWithin !== undefined);
  for (const verdict of unreachable) warn(`${verdict.id}: ${describeSilence({ ...verdict, jid })}`);
  return unreachable.length > 0 ? EXIT.failed : EXIT.ok;
}

function announceJob({ options, config }: Invocation, jid: string): void {
  // Nothing may come before the one document of --static.
  const tell = options.static ? warn : say;
  if (options.verbose) tell(`Executing job with jid ${jid}\n${WIDE_RULE}\n`);
  else if (options.showJid ?? config.show_jid) tell(`jid: ${jid}`);
}

function conclude({ options, config }: Invocation, verdicts: readonly Verdict[], isBatch: boolean): number {
  const counts = tally(verdicts);
  if (options.summary ?? config.cli_summary) {
    // Salt prints no summary in these modes, so scripts do not expect one among the returns.
    const isParsed = isBatch || options.static || options.out !== undefined;
    (isParsed ? warn : say)(summaryText(counts, options.verbose ?? false));
  }
  const problem = complaint(counts);
  if (!problem) return EXIT.ok;
  if (!hidesNotices(options)) warn(problem);
  if (!isBatch) return EXIT.failed;
  return passedThrough(
    verdicts.reduce<number>((highest, { result }) => Math.max(highest, result?.retcode ?? 0), EXIT.failed),
  );
}

/**
 * A batch or a subset runs as jobs on lists of ids, for each of which the target must still hold. The lists differ from
 * run to run, so a repeat is known by the whole command.
 */
function workFor({ options, work: given }: Invocation, target: Target, plan: BatchPlan | undefined): Work {
  if (!(plan || options.subset)) return given;
  const work = { ...given, within: [target] };
  if (work.idempotencyKey === undefined) return work;
  const { calls, multi, timeout } = work;
  const pacing = plan && { ...plan, size: { ...plan.size } };
  const request = {
    ...target,
    calls: calls.map((call) => ({ ...call })),
    multi,
    timeout,
    pacing,
    subset: options.subset,
    metadata: work.metadata,
    ...returnerChoice(work),
  };
  return { ...work, partOf: { request, part: '' } };
}

async function runJob(invocation: Invocation, target: Target): Promise<number> {
  const { options, config, client } = invocation;
  const plan = await batchPlan(invocation, target);
  const work = workFor(invocation, target, plan);
  if (options.deliverWithin && (plan || options.subset)) {
    throw new UsageError(
      '--deliver-within cannot be combined with a batch or a subset, since minions come back in any order',
    );
  }
  if (options.idempotencyKey !== undefined && plan && options.subset) {
    throw new UsageError('--idempotency-key cannot be used for a subset in batches, since a repeat would draw others');
  }
  if (options.follow && options.async) {
    throw new UsageError('--follow cannot be combined with --async. To join a job later, use salt-run jobs.follow');
  }
  const subset = options.subset && randomSubset(await selectMinions(client, target), options.subset);
  const chosen = subset ? targetOf(subset) : target;
  if (options.async && !plan) return runAsync({ ...invocation, work }, chosen);

  const interruption = catchInterruption(CLIENT_GRACE_MS);
  const run: Run = {
    ...watching(invocation, displayFor(invocation, plan !== undefined)),
    work,
    signal: options.maxWait === undefined ? interruption.signal : withDeadline(interruption.signal, options.maxWait),
    hidesSilent: options.hideTimeout ?? !(options.showTimeout ?? config.show_timeout),
    showsProgressAtOnce: options.progress ?? false,
  };
  const warnOfReturners = work.ret ? await watchReturners(client) : undefined;
  const verdicts = plan
    ? await runInBatches(run, await selectMinions(client, chosen), plan, options.static ? () => {} : say)
    : await runAtOnce(run, chosen, (jid) => announceJob(invocation, jid));
  await warnOfReturners?.(verdicts);
  const exitCode = conclude(invocation, verdicts, plan !== undefined);
  return interruption.exitCode() ?? exitCode;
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

export async function salt(argv: readonly string[]): Promise<number> {
  const { options, words } = parseCommandLine(SALT, argv);
  if (options.configDump) {
    say(dumpYaml(loadClientConfig(options.configDir).opts, { flow: false }).trimEnd());
    return EXIT.ok;
  }
  const [expression, fun, ...rest] = options.doc ? [words[0] ?? '*', 'sys.doc', ...words.slice(1)] : words;
  const target = readTarget(expression ?? incomplete('The target'), options);
  const calls = options.previewTarget
    ? undefined
    : readCalls(fun ?? incomplete('The function'), rest, {
        separator: options.argsSeparator,
        noParse: options.noParse,
      });

  const config = loadClientConfig(options.configDir);
  const printer = openPrinter(options, config.opts);
  const client = await connectAs(config, options);
  if (!calls) return previewTarget(client, target, printer);
  const { timeout, deliverWithin, idempotencyKey, metadata } = options;
  const work = {
    ...calls,
    timeout: timeout || undefined,
    deliverWithin,
    idempotencyKey,
    metadata,
    ...returnersOf(options),
  };
  return runJob({ options, config, client, printer, work }, target).catch((error) => reportNoMatch(error, printer));
}
