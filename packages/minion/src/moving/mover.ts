// A binding is all that ties the daemon to one master: link, pinned key, journal, pillar, modules and local socket.
// A move opens a second binding beside the first, and is recorded only once the minion is present at the new master.
// Until then nothing has changed, so a failure or a crash needs no undoing. Afterwards the old binding retires: its
// jobs finish with its master's files and pillar, and it closes once that master has stored their returns.
import { isMasterless, type Logger, type MinionConfig, masterChoiceIn } from '@muster/config';
import { pause, unlessAborted } from '@muster/protocol';
import type { MoveRequest, MoveResult } from '@muster/runtime';
import { codeOf, equals, MusterError, messageOf } from '@muster/values';
import { lookAtMasterKey, optionsFor, pinnedFingerprint, untilAccepted } from './preparation.ts';
import { configFor, configForNext, dropEditedOptions, forgetMaster, recordMove, recordOf } from './records.ts';

const RETIRING_POLL_MS = 100;

export interface MasterBinding {
  readonly config: MinionConfig;
  readonly link: { readonly master: string | undefined; readonly trouble: string; readonly store: string | undefined };
  /** No job of this master runs, and it is owed no return. */
  readonly isIdle: boolean;
  /** Rejects if the master rejects the key, and resolves once the binding has been stopped. */
  readonly ended: Promise<void>;
  /** Takes jobs, and runs the schedule and the beacons. Until then, and after `retire`, it does neither. */
  serve(): Promise<void>;
  retire(): void;
  stop(): Promise<void>;
}

export interface BindingHooks {
  readonly mover: Pick<Mover, 'move' | 'outcomeOf'>;
  /** Called at each connection, before the master can have sent a job over it. */
  onConnect?(): void;
}

export interface MoverParts {
  readonly config: MinionConfig;
  readonly log: Logger;
  open(config: MinionConfig, hooks: BindingHooks): Promise<MasterBinding>;
}

const nameOf = ({ master }: Pick<MinionConfig, 'master'>): string => master.join(', ');

function resultFor(config: MinionConfig, outcome: MoveResult['outcome']): MoveResult {
  return { outcome, master_finger: pinnedFingerprint(config) ?? '' };
}

/** Owns the daemon's bindings, and knows which of them is its master's. */
export class Mover {
  /** Rejects if the minion gives up, and resolves once it has been stopped. */
  readonly ended: Promise<void>;
  readonly #bindings = new Set<MasterBinding>();
  readonly #stopping = new AbortController();
  #current: MasterBinding | undefined;
  #latest: { readonly id: string; readonly result: Promise<MoveResult>; isOver: boolean } | undefined;
  #end = (): void => {};
  #giveUp = (_reason: unknown): void => {};

  constructor(private readonly parts: MoverParts) {
    this.ended = new Promise((resolve, reject) => {
      [this.#end, this.#giveUp] = [resolve, reject];
    });
  }

  async start(): Promise<void> {
    const { config, log } = this.parts;
    try {
      await this.#serve(await this.#open(config));
      for (const former of isMasterless(config) ? [] : (recordOf(config)?.former ?? []))
        void this.#retire(await this.#open(configFor(config, former)));
    } catch (error) {
      await this.stop();
      throw error;
    }
    try {
      dropEditedOptions(config);
    } catch (error) {
      log.warn(`The record of the last move was not brought up to date: ${messageOf(error)}`);
    }
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await Promise.all([...this.#bindings].map((binding) => binding.stop()));
    this.#end();
  }

  /** `asker` aborts when whoever asked has gone, as a job that is killed has. That calls the move off. */
  move(id: string, request: MoveRequest, asker: AbortSignal): Promise<MoveResult> {
    const from = this.#current;
    if (!from || this.#latest?.isOver === false) throw new MusterError('NOT_MOVED', 'Another move is under way');
    if (isMasterless(from.config)) throw new MusterError('NOT_MOVED', 'The minion runs without a master');
    const result = this.#move(id, from, request, asker)
      .catch((error) => {
        const message = `The minion stays with ${nameOf(from.config)}. ${explained(error, request)}`;
        this.parts.log.warn(message);
        throw new MusterError('NOT_MOVED', message, { cause: error });
      })
      .finally(() => {
        latest.isOver = true;
      });
    const latest = { id, result, isOver: false };
    this.#latest = latest;
    return result;
  }

  /** For an asker whose connection has broken. Nothing if this daemon has not seen the move. */
  async outcomeOf(id: string): Promise<MoveResult | undefined> {
    return this.#latest?.id === id ? this.#latest.result : undefined;
  }

  async #move(id: string, from: MasterBinding, request: MoveRequest, asker: AbortSignal): Promise<MoveResult> {
    const options = optionsFor(from.config, request);
    const finger = pinnedFingerprint(from.config);
    const place = (config: MinionConfig) => [config.master, config.master_port, config.publish_port];
    const target = configForNext(from.config, options);
    const isPinnedAlike = equals(
      options.get('master_finger') ?? '',
      masterChoiceIn(from.config.opts).get('master_finger') ?? '',
    );
    if (from.link.master && isPinnedAlike && equals(place(target), place(from.config)))
      return resultFor(from.config, 'already_there');
    // A move that a crash cut short may have pinned a key there.
    forgetMaster(target);
    if (request.test) return { outcome: 'would_move', master_finger: await lookAtMasterKey(target) };

    const timeIsUp = new AbortController();
    const timer = setTimeout(() => timeIsUp.abort(), request.timeout * 1000);
    const inTime = AbortSignal.any([timeIsUp.signal, this.#stopping.signal]);
    const wanted = AbortSignal.any([inTime, asker]);
    try {
      const store = await untilAccepted(target, wanted);
      const isSameStore = store === undefined || from.link.store === undefined || store === from.link.store;
      if (isSameStore && pinnedFingerprint(target) === finger)
        await this.#readdress(id, from, configFor(from.config, { number: from.config.move_number, options }), inTime);
      else await this.#leave(id, from, target, wanted);
      return resultFor(this.#current?.config ?? target, 'moved');
    } catch (error) {
      if (codeOf(error) !== 'NOT_ACCEPTED' || timeIsUp.signal.aborted) throw error;
      throw new MusterError('STOPPED', 'The move was called off, since its job or the daemon has ended');
    } finally {
      clearTimeout(timer);
      if (this.#current?.config.move_number !== target.move_number) forgetMaster(target);
    }
  }

  async #leave(id: string, from: MasterBinding, to: MinionConfig, signal: AbortSignal): Promise<void> {
    await this.#arrive(id, from.config, to, signal);
    void this.#retire(from);
  }

  /** The same master under another address takes one daemon for this id, and is owed the same returns. So the binding is opened anew. */
  async #readdress(id: string, from: MasterBinding, to: MinionConfig, signal: AbortSignal): Promise<void> {
    await from.stop();
    try {
      await this.#arrive(id, from.config, to, signal);
    } catch (error) {
      if (!this.#stopping.signal.aborted)
        await this.#open(from.config)
          .then((binding) => this.#serve(binding))
          .catch(this.#giveUp);
      throw error;
    }
  }

  /** Opens a binding, and records the move at the moment when the minion is present there. */
  async #arrive(id: string, from: MinionConfig, to: MinionConfig, signal: AbortSignal): Promise<void> {
    const { log } = this.parts;
    const over = new AbortController();
    let isMoved = false;
    let failure: unknown;
    const binding: MasterBinding = await this.#open(to, () => {
      if (over.signal.aborted || signal.aborted) return;
      over.abort();
      try {
        recordMove(id, from, to);
      } catch (error) {
        failure = error;
        return;
      }
      isMoved = true;
      log.warn(`Moved from ${nameOf(from)} to ${nameOf(to)}`);
      this.#serve(binding).catch(this.#giveUp);
    });
    await unlessAborted(binding.ended, AbortSignal.any([signal, over.signal])).catch((error) => {
      failure = error;
    });
    over.abort();
    if (isMoved) return;
    const trouble = binding.link.trouble || 'The master has not finished the sign-in';
    await binding.stop();
    throw failure ?? new MusterError('NOT_ACCEPTED', trouble);
  }

  async #open(config: MinionConfig, onConnect?: () => void): Promise<MasterBinding> {
    const binding = await this.parts.open(config, { mover: this, onConnect });
    this.#bindings.add(binding);
    binding.ended
      .catch((error) => {
        if (binding === this.#current) this.#giveUp(error);
        else this.parts.log.warn(`The link to ${nameOf(config)} has ended: ${messageOf(error)}`);
      })
      .finally(() => this.#bindings.delete(binding));
    if (this.#stopping.signal.aborted) await binding.stop();
    return binding;
  }

  #serve(binding: MasterBinding): Promise<void> {
    this.#current?.retire();
    this.#current = binding;
    return binding.serve();
  }

  async #retire(binding: MasterBinding): Promise<void> {
    const { signal } = this.#stopping;
    // The pause comes first, so that a `salt-call` that asked for the move gets its answer.
    do await pause(RETIRING_POLL_MS, signal);
    while (!binding.isIdle && this.#bindings.has(binding) && !signal.aborted);
    if (!binding.isIdle) return;
    try {
      await binding.stop();
      forgetMaster(binding.config);
    } catch (error) {
      this.parts.log.warn(`What was kept of ${nameOf(binding.config)} was not removed: ${messageOf(error)}`);
    }
  }
}

function explained(error: unknown, request: MoveRequest): string {
  if (codeOf(error) === 'NOT_ACCEPTED')
    return `${nameOf(request)} did not take it within ${request.timeout} s: ${messageOf(error)}`;
  const isFingerWanted = codeOf(error) === 'MASTER_KEY_MISMATCH' && request.master_finger === undefined;
  const hint = isFingerWanted ? ". Give the new master's fingerprint as master_finger." : '';
  return `It cannot move to ${nameOf(request)}: ${messageOf(error)}${hint}`;
}
