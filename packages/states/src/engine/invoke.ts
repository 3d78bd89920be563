import { messageOf, unheededDryRun, type Value } from '@muster/values';
import type { Chunk } from '../compiler/chunks.ts';
import type { StateFunction, Trigger } from '../definition.ts';
import { GLOBAL_ARGUMENTS } from '../keywords.ts';
import { carryOut } from './carry-out.ts';
import { checked, unmetCondition } from './conditions.ts';
import type { StateHost } from './host.ts';
import { failure, type Outcome } from './outcome.ts';
import { retried } from './retry.ts';
import { fillSlots } from './slots.ts';
import { umaskOf, underUmask } from './umask.ts';

export interface Invocation {
  readonly chunk: Chunk;
  readonly isDryRun: boolean;
  /** Asks the state to react, in place of its ordinary work. */
  readonly trigger?: Trigger | undefined;
  /** For its ordinary work: the watched states that changed. */
  readonly watched?: Trigger | undefined;
  required(): Chunk[];
}

const CONDITIONS = ['onlyif', 'unless', 'check_cmd'];
/** These say how the commands of conditions run, so any state with a condition may have them. */
export const CONDITION_SETTINGS: readonly string[] = [
  'cwd',
  'env',
  'prepend_path',
  'runas',
  'shell',
  'success_retcodes',
  'timeout',
  'umask',
];

function suggestion(nearest: readonly string[]): string {
  return nearest.length > 0 ? ` Did you mean ${nearest.join(' or ')}?` : '';
}

export function divideArguments<Context>(
  { args, strays = [] }: Pick<Chunk, 'args' | 'strays'>,
  state: StateFunction<Context>,
  host: Pick<StateHost<Context>, 'nearest'>,
) {
  const params = state.params ?? {};
  const own = new Map<string, Value>();
  const globals = new Map<string, Value>();
  /** By argument, the warning that it is ignored. */
  const ignored = new Map(
    strays.map((kind) => [kind, `The ${kind} beside ${state.name} has no effect. Write it as one of its arguments.`]),
  );
  const hasCondition = CONDITIONS.some((name) => args.has(name));
  const feedsTemplate = state.feedsTemplate?.(args) ?? false;
  for (const [name, value] of args) {
    const isForCondition = hasCondition && CONDITION_SETTINGS.includes(name);
    const isRefused = Object.hasOwn(params, name) && params[name]?.traits.gap === 'unsupported';
    // What the state itself cannot do may still be meant for the engine.
    if (Object.hasOwn(params, name) && !(isRefused && (isForCondition || GLOBAL_ARGUMENTS.has(name))))
      own.set(name, value);
    else if (GLOBAL_ARGUMENTS.has(name) || name.startsWith('__')) globals.set(name, value);
    else if (state.keywords && !isRefused) own.set(name, value);
    else if (!isForCondition) {
      const nearest = host.nearest(name, [...Object.keys(params), ...GLOBAL_ARGUMENTS]);
      // A template may want any name, so there only a likely slip is worth a word.
      if (feedsTemplate && nearest.length === 0) continue;
      const fate = feedsTemplate ? 'only its template gets' : 'was ignored';
      ignored.set(name, `${state.name} has no argument '${name}', which ${fate}.${suggestion(nearest)}`);
    }
  }
  if (args.get('beacon') === true && !own.has('beacon'))
    return {
      own,
      globals,
      ignored,
      refusal: `${state.name} is not run, since beacon is not supported. Use beacon.present.`,
    };
  // To a template, `test: staging` is a variable like any other.
  const keyword = unheededDryRun(
    state,
    feedsTemplate ? new Map([...args].filter(([, value]) => value === true)) : args,
  );
  if (keyword === undefined) return { own, globals, ignored };
  ignored.delete(keyword);
  const refusal = `${state.name} has no argument '${keyword}', and so is not run. For a dry run, give test=True to the whole run.`;
  return { own, globals, ignored, refusal };
}

/** Runs one state with its conditions, slots and retries. Whatever goes wrong becomes the outcome. */
export async function invoke<Context>(
  { chunk, isDryRun, trigger, watched, required }: Invocation,
  host: StateHost<Context>,
): Promise<Outcome> {
  const fullName = `${chunk.module}.${chunk.fun}`;
  const unreachable = host.states.has(fullName) ? undefined : await host.borrow?.(fullName)?.catch(messageOf);
  const state = host.states.get(fullName);
  if (!state) {
    const reason = unreachable ?? host.whyMissing?.(fullName);
    const hint = reason === undefined ? suggestion(host.nearest(fullName, host.states.keys())) : ` ${reason}`;
    return failure(`The state function '${fullName}' does not exist.${hint}`);
  }
  const { own, globals, ignored, refusal } = divideArguments(chunk, state, host);
  if (refusal) return failure(refusal);
  const warnings = [...ignored.values()];
  const describe = (error: unknown): string => `${fullName}: ${messageOf(error)}`;
  const explain = (error: unknown): Outcome => failure(describe(error));

  const run = async (): Promise<Outcome> => {
    const name = await fillSlots(chunk.name, host);
    const args = new Map<string, Value>([['name', name]]);
    for (const [key, value] of own) args.set(key, await fillSlots(value, host));
    const context = host.contextFor(chunk, required);
    const plan = trigger ? await state.react?.(args, context, trigger) : await state.plan(args, context, watched);
    if (!plan) return failure(`${fullName} has no way to react to changes, so it cannot listen`);
    const outcome = await carryOut(plan, context, { isDryRun, acted: host.acted, explain: describe });
    const isPreviewAside = isDryRun && outcome.result === null && (plan.previewsAside ?? state.previewsAside);
    const change = plan.kind === 'change' ? plan : undefined;
    return { ...outcome, name, isPreviewAside, cause: change?.cause, isRehearsed: change?.rehearse !== undefined };
  };
  const attempt = async (): Promise<Outcome> => {
    const outcome =
      (await unmetCondition(chunk, globals, host, warnings)) ??
      (await underUmask(globals.has('umask') ? umaskOf(chunk) : undefined, host.setUmask, run).catch(explain));
    return checked(outcome, chunk, globals.get('check_cmd'), host);
  };
  const pause = async (milliseconds: number): Promise<void> => {
    await host.sleep(milliseconds);
    // A retry waits for the machine to change.
    host.acted();
  };
  const outcome = await retried(
    isDryRun ? undefined : globals.get('retry'),
    () => attempt().catch(explain),
    pause,
  ).catch(explain);
  return { ...outcome, warnings: [...new Set([...warnings, ...(outcome.warnings ?? [])])] };
}
