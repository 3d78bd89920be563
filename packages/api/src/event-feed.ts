import { isOutage } from '@muster/client';
import { type BusEvent, type JobOrder, pause } from '@muster/protocol';
import { codeOf, dict, MusterError, messageOf } from '@muster/values';
import { visibleData } from './access/events.ts';
import { type ApiParts, callerFor } from './context.ts';
import type { Session } from './http/route.ts';

const TOKEN_CHECK_MS = 5000;
const RETRY_MS = 500;
const JOBS_REMEMBERED = 1000;
const MAX_STREAMS_PER_USER = 200;

/** The stream stays open through these, and holds its events back. */
const willPass = (error: unknown): boolean => isOutage(error) || codeOf(error) === 'ACCOUNT_UNCHECKED';

export interface Subscription {
  readonly tag: string;
  readonly since: string;
  readonly signal: AbortSignal;
  /** Resolves when the client has room for more. With no events, it shows the client that we are still here. */
  send(events: readonly BusEvent[]): Promise<void>;
}

/** Sends each subscriber what its user may see. Each reads from the store at its own pace. */
export class EventFeed {
  readonly #jobs = new Map<string, Pick<JobOrder, 'calls'>>();
  readonly #streams = new Map<string, number>();

  constructor(private readonly parts: ApiParts) {}

  /** Checks what can be refused before the stream begins, and gives the cursor to begin after. */
  async open({ login }: Session, since: string | undefined): Promise<string> {
    if ((this.#streams.get(login.user) ?? 0) >= MAX_STREAMS_PER_USER) {
      throw new MusterError('TOO_MANY_STREAMS', `A user may have ${MAX_STREAMS_PER_USER} event streams open`);
    }
    return since ?? (await this.parts.master.call('events.read', { tag: '*' })).cursor;
  }

  /** Resolves when the client goes, the token or its account ends, or the master stays away. */
  async run(session: Session, subscription: Subscription): Promise<void> {
    const { user } = session.login;
    const ended = new AbortController();
    subscription.signal.addEventListener('abort', () => ended.abort());
    if (subscription.signal.aborted) return;
    this.#streams.set(user, (this.#streams.get(user) ?? 0) + 1);
    const bounded = { ...subscription, signal: ended.signal };
    try {
      await Promise.race([this.#relay(session, bounded), this.#watchToken(session, bounded)]);
    } catch (error) {
      if (!ended.signal.aborted) this.parts.log.debug({ user }, `An event stream ended: ${messageOf(error)}`);
    } finally {
      ended.abort();
      const left = (this.#streams.get(user) ?? 1) - 1;
      if (left > 0) this.#streams.set(user, left);
      else this.#streams.delete(user);
    }
  }

  async #watchToken({ token, address }: Session, { signal, send }: Subscription): Promise<void> {
    for (await pause(TOKEN_CHECK_MS, signal); !signal.aborted; await pause(TOKEN_CHECK_MS, signal)) {
      await this.parts.logins.check(token, address).catch((error: unknown) => {
        if (!willPass(error)) throw error;
      });
      send([]).catch(() => {});
    }
  }

  /** Gives nothing if the master or the account cannot be asked now. The page is then read again. */
  async #visibleOf(events: readonly BusEvent[], { token, address }: Session): Promise<BusEvent[] | undefined> {
    if (events.length === 0) return [];
    try {
      const { rights } = callerFor(this.parts, await this.parts.logins.check(token, address));
      const visible: BusEvent[] = [];
      for (const event of events) {
        const data = await visibleData(event, rights, (jid) => this.#job(jid));
        if (data) visible.push({ ...event, data });
      }
      return visible;
    } catch (error) {
      if (willPass(error)) return undefined;
      throw error;
    }
  }

  async #relay(session: Session, { tag, since, signal, send }: Subscription): Promise<void> {
    const { master } = this.parts;
    for (let cursor = since; !signal.aborted; ) {
      try {
        const page = await master.read('events.read', { tag, since: cursor }, signal);
        if (!page) return;
        const visible = await this.#visibleOf(page.events, session);
        if (!visible) {
          await pause(RETRY_MS, signal);
          continue;
        }
        if (visible.length > 0) await send(visible);
        cursor = page.cursor;
      } catch (error) {
        // An error status would stop a browser for good, so the gap is told in the stream.
        if (cursor === 'oldest' || !['EVENT_GAP', 'INVALID_VALUE'].includes(codeOf(error) ?? '')) throw error;
        cursor = 'oldest';
        await send([{ cursor, tag: 'muster/api/gap', data: dict({ message: messageOf(error) }) }]);
      }
    }
  }

  async #job(jid: string): Promise<Pick<JobOrder, 'calls'> | undefined> {
    if (this.#jobs.has(jid)) return this.#jobs.get(jid);
    try {
      const { job } = await this.parts.master.call('jobs.get', { jid });
      if (this.#jobs.size >= JOBS_REMEMBERED) this.#jobs.clear();
      this.#jobs.set(jid, job);
      return job;
    } catch (error) {
      if (codeOf(error) === 'NO_SUCH_JOB') return undefined;
      throw error;
    }
  }
}
