// Salt's clients get their jobs' returns as events, on the same socket as every subscriber. So each listener is sent
// what its user may see, and besides that the jobs that its own process has started, with their whole returns.
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { setImmediate as yieldToLoop } from 'node:timers/promises';
import { jobOfTag, visibleData } from '@muster/access';
import { BACKOFF, type BusEvent, busEvent, decode, pause, retryDelay, tags } from '@muster/protocol';
import { eventFrame, type SaltRelease } from '@muster/salt-link';
import { codeOf, type Dict, dict, isDict, type Value } from '@muster/values';
import type { EventPages } from '../events/pages.ts';
import type { SharedEvent } from '../events/shared-event.ts';
import { type Credentials, isOwner } from '../gate/accounts.ts';
import { localOwner } from '../gate/doorkeeper.ts';
import type { Doors } from '../gate/doors.ts';
import { rightsOf } from '../gate/gate.ts';
import type { Store } from '../store/store.ts';

const OWN_JOBS = 10_000;

export interface ListenerParts {
  readonly store: Pick<Store, 'latestCursor' | 'outcomesAfter'>;
  readonly eventPages: Pick<EventPages, 'read' | 'gapAfter'>;
  readonly doors: Doors;
  readonly release: SaltRelease;
  onGap(): void;
}

/** How far a job's stored returns have been read, and those of them whose events are still to come. */
interface OwnJob {
  cursor?: string;
  readonly returns: Map<string, Value>;
}

/** Most listeners get an event unchanged, so it is decoded and framed once for all. */
const decoded = new WeakMap<SharedEvent, { event: BusEvent; frame?: Buffer }>();

export class Listener {
  /** Resolves once it has its place in the stream. */
  readonly isPlaced: Promise<unknown>;
  readonly #ended = new AbortController();
  readonly #own = new Map<string, OwnJob>();
  readonly #starting = new Set<Promise<unknown>>();
  #cursor: string | undefined;

  constructor(
    private readonly socket: Socket,
    readonly credentials: Credentials,
    private readonly parts: ListenerParts,
  ) {
    socket
      .on('close', () => this.#ended.abort())
      .on('error', () => {})
      .resume();
    this.isPlaced = this.#place().catch(() => {});
    void this.isPlaced.then(() => this.#follow());
  }

  /** A job's first events can come before its id is known here, so they wait for it. */
  expect(start: Promise<{ jid: string }>): void {
    const known: Promise<unknown> = start
      .then(({ jid }) => {
        this.#own.set(jid, { returns: new Map() });
        const [oldest = ''] = this.#own.keys();
        if (this.#own.size > OWN_JOBS) this.#own.delete(oldest);
      })
      .catch(() => {})
      .finally(() => this.#starting.delete(known));
    this.#starting.add(known);
  }

  async #place(): Promise<string> {
    this.#cursor ??= await this.parts.store.latestCursor();
    return this.#cursor;
  }

  async #follow(): Promise<void> {
    const { signal } = this.#ended;
    for (let failures = 0; !signal.aborted; ) {
      try {
        await this.#sendPage().catch((error) =>
          codeOf(error) === 'EVENT_GAP' ? this.#skipGap() : Promise.reject(error),
        );
        failures = 0;
        if (this.socket.writableNeedDrain) await once(this.socket, 'drain', { signal });
        await yieldToLoop();
      } catch {
        // The store has the events, so one that does not answer now loses none.
        await pause(retryDelay(BACKOFF.storage, failures++), signal);
      }
    }
  }

  async #sendPage(): Promise<void> {
    const { eventPages, release } = this.parts;
    const { events, cursor } = await eventPages.read(() => true, await this.#place(), this.#ended.signal);
    await Promise.all(this.#starting);
    const visible = events.length > 0 ? await this.#view() : undefined;
    const frames: Buffer[] = [];
    for (const shared of visible || this.#own.size > 0 ? events : []) {
      const known = decoded.get(shared) ?? { event: busEvent.read(decode(shared.msgpack())) };
      decoded.set(shared, known);
      const { event } = known;
      const jid = jobOfTag(event.tag) ?? '';
      const own = this.#own.get(jid);
      const data = own ? await this.#whole(event, jid, own) : await visible?.(event);
      if (data === event.data) known.frame ??= eventFrame(event, release);
      const frame = data === event.data ? known.frame : data && eventFrame({ ...event, data }, release);
      if (frame) frames.push(frame);
    }
    if (frames.length > 0) this.socket.write(Buffer.concat(frames));
    this.#cursor = cursor;
  }

  /** Nothing for a user who may see no events. */
  async #view(): Promise<((event: BusEvent) => Dict | Promise<Dict | undefined>) | undefined> {
    const { uid } = this.credentials;
    if (isOwner(uid)) return ({ data }) => data;
    const { keeper, gateParts } = this.parts.doors;
    const name = await keeper.accounts.nameOf(uid);
    const rules = await keeper.rulesOf(name);
    if (rules.length === 0) return undefined;
    const parts = gateParts(this.#ended.signal);
    const rights = rightsOf({ rules, owner: localOwner(name) }, parts);
    return (event) => visibleData(event, rights, parts.jobNamed);
  }

  /** An event has the return masked, or trimmed if it is large. The store has the whole of it. */
  async #whole({ tag, data }: BusEvent, jid: string, job: OwnJob): Promise<Dict> {
    const isRunner = tag === tags.runnerReturn(jid);
    const id = isRunner ? undefined : data.get('id');
    if (!isRunner && (typeof id !== 'string' || tag !== tags.jobReturn(jid, id))) return data;
    const key = typeof id === 'string' ? id : '';
    for (let more = true; more && !job.returns.has(key); ) {
      const page = await this.parts.store.outcomesAfter(jid, job.cursor);
      for (const { id: from, result } of page.outcomes)
        if (result) job.returns.set(isRunner ? '' : from, result.return);
      [job.cursor, more] = [page.cursor, page.more];
    }
    const stored = job.returns.get(key);
    job.returns.delete(key);
    const whole = isRunner && isDict(stored) ? stored.get('return') : stored;
    return whole === undefined ? data : new Map(data).set('return', whole);
  }

  async #skipGap(): Promise<void> {
    const { cursor: after, message } = await this.parts.eventPages.gapAfter(this.#cursor, 'listener');
    this.socket.write(eventFrame({ tag: tags.eventGap, data: dict({ message, cursor: after }) }, this.parts.release));
    this.parts.onGap();
    this.#cursor = after;
  }
}
