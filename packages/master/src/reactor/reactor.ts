// The reactor reads the stored events in order. For each event whose tag matches a rule, a worker renders the rule's
// files into reactions, and the reactor starts a job or a runner for each. Its position in the stream is stored in the
// same transaction as that job, so after a restart no reaction is skipped or started twice. Each job carries the chain
// of reactions that led to it, by which `loops.ts` stops a reaction that keeps triggering itself.
import type { Logger, MasterConfig } from '@muster/config';
import { BACKOFF, type BusEvent, pause, retryDelay, returnerChoice, tags } from '@muster/protocol';
import { codeOf, globMatcher, messageOf } from '@muster/values';
import type { EventBus } from '../events/bus.ts';
import type { Fleet } from '../fleet.ts';
import type { Dispatcher } from '../jobs/dispatcher.ts';
import type { OwnJobs } from '../runners/runner-jobs.ts';
import type { Store, Write } from '../store/store.ts';
import { ownId, type WorkerPool } from '../workers/pool.ts';
import { type Reaction, type RenderedReactions, renderedReactions } from './actions.ts';
import { Causes } from './causes.ts';
import { MOST_REPEATS, Repeats, type Step, stepFrom } from './loops.ts';
import { RunnerTurns } from './runner-turns.ts';

const MARK = 'reactor';
const USER = 'reactor';
/** Reading past events that call for nothing is harmless to repeat, so it is noted only this often. */
const IDLE_MARK_MS = 10_000;
/** The event for an error can itself be reacted to, and fail. The log has every one. */
const COMPLAINT_PAUSE_MS = 10_000;

export interface ReactorParts {
  readonly config: MasterConfig;
  readonly store: Store;
  readonly bus: EventBus;
  readonly fleet: Fleet;
  readonly dispatcher: Dispatcher;
  readonly ownJobs: OwnJobs;
  readonly workers: WorkerPool;
  readonly log: Logger;
}

/** Every event up to `after` has been dealt with, and so have the first `done` reactions to the event `current`. */
interface Position {
  readonly after: string;
  readonly current?: string | undefined;
  readonly done?: number;
}

function markOf({ after, current, done }: Position): Write {
  return { op: 'mark', name: MARK, value: current ? `${after} ${current} ${done}` : after };
}

export class Reactor {
  readonly #rules: { matches: (tag: string) => boolean; files: string[] }[];
  readonly #causes: Causes;
  readonly #repeats = new Repeats();
  readonly #turns = new RunnerTurns();
  #quietUntil = 0;
  #isRestored = false;
  #position: Position = { after: 'oldest' };

  constructor(private readonly parts: ReactorParts) {
    this.#rules = parts.config.reactor.map(({ tag, files }) => ({ matches: globMatcher(tag), files }));
    this.#causes = new Causes(parts.store);
  }

  /** What happened while there were no rules is not reacted to later. */
  async restore(): Promise<void> {
    const { store } = this.parts;
    const [after, current, done] = (await store.mark(MARK))?.split(' ') ?? [];
    this.#position = after ? { after, current, done: Number(done) } : { after: await store.latestCursor() };
    this.#isRestored = true;
    if (this.#rules.length > 0 && !after) store.record([markOf(this.#position)]);
    if (this.#rules.length === 0 && after) store.record([{ op: 'mark', name: MARK, value: undefined }]);
  }

  async run(signal: AbortSignal): Promise<void> {
    const { store, log } = this.parts;
    let [failures, markedAt] = [0, performance.now()];
    while (this.#rules.length > 0 && !signal.aborted) {
      try {
        if (!this.#isRestored) await this.restore();
        await this.#readOn(signal);
        failures = 0;
        if (performance.now() - markedAt < IDLE_MARK_MS && !signal.aborted) continue;
        markedAt = performance.now();
        store.record([markOf(this.#position)]);
      } catch (error) {
        if (codeOf(error) === 'EVENT_GAP') {
          this.#position = { after: 'oldest' };
          this.#complain(
            '',
            `Some events were removed from the store before they were reacted to. ${messageOf(error)}`,
          );
          continue;
        }
        if (failures === 0 && !signal.aborted) log.error(`The reactor is held up: ${messageOf(error)}`);
        await pause(retryDelay(BACKOFF.storage, failures++), signal);
      }
    }
  }

  #filesFor(tag: string): string[] {
    if (tag === tags.reactorCause) return [];
    return this.#rules.flatMap(({ matches, files }) => (matches(tag) ? files : []));
  }

  async #readOn(signal: AbortSignal): Promise<void> {
    const isWanted = (tag: string): boolean => tag === tags.reactorCause || this.#filesFor(tag).length > 0;
    const { events, cursor } = await this.parts.bus.read(isWanted, this.#position.after, signal);
    for (const event of events) {
      if (signal.aborted) return;
      await this.#react(event, signal);
      this.#causes.pass(event);
      this.#position = { after: event.cursor };
    }
    this.#position = { ...this.#position, after: cursor };
  }

  async #render({ tag, data }: BusEvent): Promise<RenderedReactions> {
    const files = [...new Set(this.#filesFor(tag))];
    if (files.length === 0) return { reactions: [], errors: [] };
    try {
      return renderedReactions.read(await this.parts.workers.perform({ reaction: { files, tag, data } }));
    } catch (error) {
      if (codeOf(error) !== 'WORK_FAILED') throw error;
      return { reactions: [], errors: [`${files.join(', ')} cannot be used: ${messageOf(error)}`] };
    }
  }

  async #react(event: BusEvent, signal: AbortSignal): Promise<void> {
    const { reactions, errors } = await this.#render(event);
    const cause = reactions.length > 0 ? await this.#causes.of(event) : undefined;
    const { after, current, done = 0 } = this.#position;
    const start = current === event.cursor ? done : 0;
    for (const error of errors) this.#complain(event.tag, error);
    for (const [index, reaction] of [...reactions.entries()].slice(start)) {
      signal.throwIfAborted();
      const position =
        index === reactions.length - 1 ? { after: event.cursor } : { after, current: event.cursor, done: index + 1 };
      try {
        const step = stepFrom(cause, reaction);
        if (!(await this.#isLooping(reaction, step, event.tag))) await this.#start(reaction, step, markOf(position));
      } catch (error) {
        if (codeOf(error) === 'STORE_UNAVAILABLE') throw error;
        this.#complain(event.tag, `${reaction.name}: ${messageOf(error)}`);
      }
      this.#position = position;
    }
  }

  async #isLooping(reaction: Reaction, { repeats, cause }: Step, tag: string): Promise<boolean> {
    if (repeats === undefined) return false;
    const { fleet, store, bus, log } = this.parts;
    const { name, kind, tgt = null, tgt_type } = reaction;
    const chosen =
      kind === 'local'
        ? await fleet.resolve({ tgt, tgt_type })
        : { minions: [ownId(this.parts.config)], undecided: [] };
    const refusal = this.#repeats.refusal(repeats, [...chosen.minions, ...chosen.undecided]);
    if (refusal?.isNews) {
      log.error({ tag }, `The reaction ${name} keeps triggering itself, and was stopped after ${MOST_REPEATS} repeats`);
      store.record(bus.withCause(bus.event(tags.reactorLoop, { reaction: name, event: tag }), cause));
    }
    return refusal !== undefined;
  }

  async #start(reaction: Reaction, { repeats, cause }: Step, mark: Write): Promise<void> {
    const { kind, call, secrets, tgt = null, tgt_type, timeout, deliver_within } = reaction;
    const starter = { user: USER, origin: 'reactor', secrets, cause };
    const start = async (): Promise<{ jid: string; minions: string[] }> => {
      if (kind === 'local') {
        const job = { tgt, tgt_type, delimiter: ':', calls: [call], multi: false, timeout, deliver_within };
        return this.parts.dispatcher.publish({ ...job, ...returnerChoice(reaction), ...starter }, [mark]);
      }
      await this.#turns.untilRoom();
      const request = { call, ...starter, async: true, inTurn: this.#turns.for(call) };
      return { ...(await this.parts.ownJobs.start(kind, request, [mark])), minions: [ownId(this.parts.config)] };
    };
    const { jid, minions } = await start();
    this.#causes.remember(jid, cause);
    if (repeats !== undefined) this.#repeats.count(repeats, minions);
  }

  #complain(tag: string, error: string): void {
    this.parts.log.error({ tag }, `Reactor: ${error}`);
    if (performance.now() < this.#quietUntil) return;
    this.#quietUntil = performance.now() + COMPLAINT_PAUSE_MS;
    this.parts.bus.announce(tags.reactorError, { error: error.split('\n')[0], event: tag });
  }
}
