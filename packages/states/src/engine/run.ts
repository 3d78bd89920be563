import { type Dict, globMatch, isSwitchedOn, isTruthy, messageOf, str } from '@muster/values';
import { type Chunk, tagOf } from '../compiler/chunks.ts';
import type { LowState } from '../compiler/low.ts';
import { ChunkIndex, describeReference } from '../compiler/references.ts';
import type { Trigger } from '../definition.ts';
import type { OrderingRequisite } from '../keywords.ts';
import type { StateHost } from './host.ts';
import { type Invocation, invoke } from './invoke.ts';
import { listening } from './listeners.ts';
import { failure, hasChanges, type Outcome, resultOf } from './outcome.ts';
import { heldBack, type Tallies, type Tally, tallyOf, watchedChanges } from './requisites.ts';
import { isRoutine } from './routine.ts';
import { type Group, type Step, schedule } from './schedule.ts';
import { slotFunction } from './slots.ts';
import { umaskOf } from './umask.ts';

export interface RunOptions {
  readonly test: boolean;
  readonly failhard: boolean;
  /** Calls no state and no condition. */
  readonly mock?: boolean;
  /** Patterns of state functions that are to fail without running. */
  readonly disabled?: readonly string[];
  /** Runs only these, and what they need. */
  readonly only?: readonly Chunk[] | undefined;
}

const UNMET_CONDITIONS: Outcome = {
  result: null,
  comment: 'Not run, because this minion does not meet the global state conditions',
  skippedBy: 'configuration',
  isRoutine: true,
};

function triggerOf(lists: readonly (readonly Chunk[])[]): Trigger {
  return {
    get changed() {
      return [...new Set(lists.flat())].map(({ module, id }) => `${module}: ${id}`);
    },
  };
}

class Run<Context> {
  readonly #index: ChunkIndex;
  readonly #steps: readonly Step[];
  readonly #outcomes = new Map<Step, Promise<Outcome>>();
  readonly #tallies = new Map<Group, Promise<Tally>>();
  readonly #ended = new Map<Chunk, Outcome>();
  /** A place is taken when a state starts, so that parallel ones are numbered in the order written. */
  readonly #results = new Map<string, Dict | null>();
  #total: number;
  #calls = 0;
  #isHalted = false;

  constructor(
    low: LowState,
    private readonly host: StateHost<Context>,
    private readonly options: RunOptions,
  ) {
    this.#index = new ChunkIndex(low.chunks);
    this.#steps = schedule(low, this.#index, options.only ?? low.chunks);
    for (const { chunk } of this.#steps) if (!slotFunction(str(chunk.args.get('umask') ?? ''))) umaskOf(chunk);
    this.#total = this.#steps.filter(({ isProbe }) => !isProbe).length;
  }

  async run(): Promise<Dict> {
    const inFlight: Promise<Outcome>[] = [];
    for (const step of this.#steps) {
      const { args } = step.chunk;
      // The mask belongs to the whole process, so a state that sets one runs alone.
      if (args.has('umask')) await Promise.all(inFlight.splice(0));
      const isParallel = isSwitchedOn(args.get('parallel')) && !args.has('umask');
      const tallies = this.#talliesOf(step);
      if (!isParallel) await tallies;
      if (this.#isHalted) break;
      const outcome = this.#take(step, tallies);
      this.#outcomes.set(step, outcome);
      if (isParallel) inFlight.push(outcome);
      else await outcome;
    }
    await Promise.all(inFlight);
    await this.#runListeners();
    return this.#results;
  }

  async #talliesOf({ needs }: Step): Promise<Tallies> {
    const tallies = new Map<OrderingRequisite, Tally[]>();
    for (const { kind, group } of needs) {
      const tally = this.#tallies.get(group) ?? this.#tally(group);
      this.#tallies.set(group, tally);
      const ofKind = tallies.get(kind) ?? [];
      tallies.set(kind, ofKind);
      ofKind.push(await tally);
    }
    return tallies;
  }

  async #tally(group: Group): Promise<Tally> {
    const ended: [Chunk, Outcome][] = [];
    for (const step of group) ended.push([step.chunk, (await this.#outcomes.get(step)) ?? failure('It did not run')]);
    return tallyOf(ended);
  }

  async #take(step: Step, tallies: Promise<Tallies>): Promise<Outcome> {
    if (step.isProbe) return this.#decide(step, await tallies);
    const outcome = await this.#record(step.chunk, async () => this.#decide(step, await tallies));
    this.#ended.set(step.chunk, outcome);
    const failhard = step.chunk.args.get('failhard') ?? this.options.failhard;
    if (outcome.result === false && isSwitchedOn(failhard) && !this.options.test) this.#isHalted = true;
    return outcome;
  }

  async #decide(step: Step, tallies: Tallies): Promise<Outcome> {
    const { chunk, isProbe, needs } = step;
    const fullName = `${chunk.module}.${chunk.fun}`;
    const held = this.#disabled(chunk) ?? heldBack(step, tallies);
    if (held) return held;
    if (this.options.mock) return { result: true, comment: 'Not called, because the run is a mock' };

    const required = (): Chunk[] =>
      needs.filter(({ kind }) => /^(require|watch)/.test(kind)).flatMap(({ group }) => group.map((need) => need.chunk));
    const invocation = { chunk, required, isDryRun: this.options.test || isProbe };
    const changed = watchedChanges(tallies);
    const watched = changed.length > 0 ? triggerOf(changed) : undefined;
    const outcome = await this.#invoke({ ...invocation, watched });
    const reacts = watched && this.host.states.get(fullName)?.react && !hasChanges(outcome) && !outcome.skippedBy;
    if (!reacts) return isRoutine(chunk, outcome, tallies) ? { ...outcome, isRoutine: true } : outcome;
    const reaction = await this.#invoke({ ...invocation, trigger: watched });
    // A state that had nothing to do by itself has only the watch for a reason.
    const cause = outcome.result === true && !reaction.skippedBy ? 'watch' : outcome.cause;
    return { ...reaction, isReaction: true, isRoutine: isRoutine(chunk, { ...reaction, cause }, tallies) };
  }

  #disabled({ module, fun }: Chunk): Outcome | undefined {
    const pattern = this.options.disabled?.find((disabled) => globMatch(disabled, `${module}.${fun}`));
    if (pattern === undefined) return undefined;
    return {
      ...failure(`${module}.${fun} is disabled on this minion. To allow it, run state.enable ${pattern}`),
      isDisabled: true,
    };
  }

  async #invoke(invocation: Invocation): Promise<Outcome> {
    try {
      if (!(await this.host.meetsGlobalConditions(invocation.chunk))) return UNMET_CONDITIONS;
    } catch (error) {
      return failure(`Not run, because global_state_conditions cannot be judged: ${messageOf(error)}`);
    }
    return invoke(invocation, this.host);
  }

  async #record(chunk: Chunk, work: () => Promise<Outcome>): Promise<Outcome> {
    const [tag, place, startedAt, started] = [tagOf(chunk), this.#calls++, new Date(), performance.now()];
    this.#results.set(tag, null);
    this.host.started(chunk);
    const outcome = await work();
    // Salt numbers its calls, and a reaction to a watch is a second one.
    const number = outcome.isReaction ? this.#calls++ : place;
    const result = resultOf(chunk, outcome, { number, startedAt, milliseconds: performance.now() - started });
    this.#results.set(tag, result);
    await this.host.finished(chunk, result, this.#total, outcome);
    return outcome;
  }

  async #runListeners(): Promise<void> {
    const hasChanged = (chunk: Chunk): boolean => isTruthy(this.#ended.get(chunk)?.changes ?? null);
    const { triggered, dangling } = listening(this.#ended.keys(), this.#index, hasChanged);
    const missing = new Map(dangling.map((reference) => [describeReference(reference), reference]));
    this.#total += triggered.size + missing.size;
    for (const [chunk, sources] of triggered) {
      const invocation = { chunk, required: () => [], isDryRun: this.options.test, trigger: triggerOf([[...sources]]) };
      const hasHeardRoutine = [...sources].every((source) => this.#ended.get(source)?.isRoutine);
      await this.#record({ ...chunk, id: `listener_${chunk.id}`, fun: 'mod_watch' }, async () => {
        const outcome = this.#disabled(chunk) ?? (await this.#invoke(invocation));
        return hasHeardRoutine && outcome.result !== false && !outcome.skippedBy
          ? { ...outcome, isRoutine: true }
          : outcome;
      });
    }
    for (const [description, { module, target }] of missing) {
      const names = { module: 'Listen_Error', id: `listen_${target}`, name: `listen_${module}`, fun: 'Listen_Error' };
      const outcome = {
        ...failure(`A listen names no state of this run: ${description}`),
        name: `listen_${module}:${target}`,
      };
      await this.#record({ ...names, sls: undefined, saltenv: '', args: new Map() }, async () => outcome);
    }
  }
}

/** Runs the states and gives each one's result under its tag. A cycle of requisites or a wrong umask is refused before any has run. */
export async function runStates<Context>(low: LowState, host: StateHost<Context>, options: RunOptions): Promise<Dict> {
  return new Run(low, host, options).run();
}
