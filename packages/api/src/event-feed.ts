import { visibleData } from '@muster/access';
import { isOutage } from '@muster/client';
import { pause, type StoredJob, unlessAborted } from '@muster/protocol';
import { codeOf, dict, globMatcher, MusterError, messageOf } from '@muster/values';
import { type ApiParts, callerFor } from './context.ts';
import { type EventPage, EventPages, type EventText, textOf } from './event-pages.ts';
import type { Session } from './http/route.ts';

const TOKEN_CHECK_MS = 5000;
const RETRY_MS = 500;
const JOBS_REMEMBERED = 1000;
const MAX_STREAMS_PER_USER = 200;
/** With more tags than this among the streams, all events are read once and sorted out here. */
const MAX_TAGS_READ = 4;

function count(counts: Map<string, number>, key: string, change: number): void {
  const total = (counts.get(key) ?? 0) + change;
  if (total > 0) counts.set(key, total);
  else counts.delete(key);
}

/** The stream stays open through these, and holds its events back. */
const willPass = (error: unknown): boolean => isOutage(error) || codeOf(error) === 'ACCOUNT_UNCHECKED';

export interface Subscription {
  readonly tag: string;
  readonly since: string;
  readonly signal: AbortSignal;
  /** Resolves when the client has room for more. With no events, it shows the client that we are still here. */
  send(events: readonly EventText[]): Promise<void>;
}

/** Sends each subscriber what its user may see. Each reads at its own pace, and one that stalls holds one page of text. */
export class EventFeed {
  readonly #jobs = new Map<string, StoredJob>();
  readonly #streams = new Map<string, number>();
  readonly #tags = new Map<string, number>();
  readonly #pages: EventPages;

  constructor(private readonly parts: ApiParts) {
    this.#pages = new EventPages(parts.master);
  }

  /** Checks what can be refused before the stream begins, and gives the cursor to begin after. */
  async open({ login }: Session, since: string | undefined): Promise<string> {
    if (this.#isAtLimit(login.user)) {
      throw new MusterError('TOO_MANY_STREAMS', `A user may have ${MAX_STREAMS_PER_USER} event streams open`);
    }
    return since ?? (await this.parts.master.call('events.read', { tag: '*' })).cursor;
  }

  /** Resolves when the client goes, the token or its account ends, or the master stays away. */
  async run(session: Session, subscription: Subscription): Promise<void> {
    const { user } = session.login;
    const ended = new AbortController();
    subscription.signal.addEventListener('abort', () => ended.abort());
    // Streams that open together all pass the first check.
    if (subscription.signal.aborted || this.#isAtLimit(user)) return;
    count(this.#streams, user, 1);
    count(this.#tags, subscription.tag, 1);
    const bounded = { ...subscription, signal: ended.signal };
    try {
      await Promise.race([this.#relay(session, bounded), this.#watchToken(session, bounded)]);
    } catch (error) {
      if (!ended.signal.aborted) this.parts.log.debug({ user }, `An event stream ended: ${messageOf(error)}`);
    } finally {
      ended.abort();
      count(this.#streams, user, -1);
      count(this.#tags, subscription.tag, -1);
    }
  }

  #isAtLimit(user: string): boolean {
    return (this.#streams.get(user) ?? 0) >= MAX_STREAMS_PER_USER;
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
  async #visibleOf(events: EventPage['events'], { token, address }: Session): Promise<EventText[] | undefined> {
    if (events.length === 0) return [];
    try {
      const { rights } = callerFor(this.parts, await this.parts.logins.check(token, address));
      const visible: EventText[] = [];
      for (const { event, text } of events) {
        const data = await visibleData(event, rights, (jid) => this.#job(jid));
        if (data) visible.push(data === event.data ? text : textOf({ ...event, data }));
      }
      return visible;
    } catch (error) {
      if (willPass(error)) return undefined;
      throw error;
    }
  }

  async #relay(session: Session, subscription: Subscription): Promise<void> {
    const { signal, send } = subscription;
    for (let cursor = subscription.since; !signal.aborted; ) {
      const next = await this.#next(session, subscription, cursor);
      if (!next || signal.aborted) return;
      if (next.texts.length > 0) await send(next.texts);
      cursor = next.cursor;
    }
  }

  /** Apart from the sending, so that the decoded page is not held while a client stalls. */
  async #next(
    session: Session,
    { tag, signal }: Subscription,
    since: string,
  ): Promise<{ texts: EventText[]; cursor: string } | undefined> {
    try {
      const page = await unlessAborted(this.#pages.read(this.#tags.size > MAX_TAGS_READ ? '*' : tag, since), signal);
      if (!page) return undefined;
      const isWanted = globMatcher(tag);
      const texts = await this.#visibleOf(
        page.events.filter(({ event }) => isWanted(event.tag)),
        session,
      );
      if (texts) return { texts, cursor: page.cursor };
      await pause(RETRY_MS, signal);
      return { texts: [], cursor: since };
    } catch (error) {
      // An error status would stop a browser for good, so the gap is told in the stream.
      if (since === 'oldest' || !['EVENT_GAP', 'INVALID_VALUE'].includes(codeOf(error) ?? '')) throw error;
      const gap = { cursor: 'oldest', tag: 'muster/api/gap', data: dict({ message: messageOf(error) }) };
      return { texts: [textOf(gap)], cursor: gap.cursor };
    }
  }

  async #job(jid: string): Promise<StoredJob | undefined> {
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
