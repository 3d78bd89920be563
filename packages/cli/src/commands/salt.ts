import { type Client, type RolloutRequest, succeeded, type Work } from '@muster/client';
import { loadClientConfig } from '@muster/config';
import { returnerChoice } from '@muster/protocol';
import { dumpYaml, MusterError } from '@muster/values';
import { EXIT, UsageError } from '../exit.ts';
import { readCalls } from '../jobs/calls.ts';
import { randomSubset, reportNoMatch, selectMinions, targetOf } from '../jobs/selection.ts';
import { connectAs } from '../login.ts';
import { returnersOf } from '../options/common.ts';
import { parseCommandLine } from '../options/parse.ts';
import { rolloutOf } from '../options/rollout.ts';
import { readTarget, TARGET_OPTIONS, type Target } from '../options/target.ts';
import { openPrinter, type Printer } from '../output/printer.ts';
import { say, warn } from '../terminal.ts';
import { type Invocation, type Launch, run } from './salt-launch.ts';
import { SALT, type SaltOptions } from './salt-options.ts';

const SAFE_BATCH_SIZE = '8';

function incomplete(what: string): never {
  throw new MusterError('INCOMPLETE_COMMAND', `${what} is missing. Usage: salt ${SALT.usage}`);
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
