import { type BusEvent, tags } from '@muster/protocol';
import { isDict, str } from '@muster/values';
import { Lru } from '../lru.ts';
import type { Store } from '../store/store.ts';

const [REMEMBERED_BYTES, BYTES_PER_JOB] = [4 * 1024 * 1024, 200];

/** The id of the job that an event is about, or that sent it through `event.send` on a minion that passes on no cause. */
function jidOf({ tag, data }: BusEvent): string | undefined {
  const sent = data.get('data');
  const named = isDict(sent) ? str(sent.get('__pub_jid') ?? '') : '';
  return /^(?:salt\/(?:job|run|wheel)\/)?(\d{20})(?:\/|$)/.exec(tag)?.[1] ?? /^\d{20}$/.exec(named)?.[0];
}

/** Finds the reactions whose jobs produced an event. What an event says plays no part, so a burst is never a loop. */
export class Causes {
  readonly #ofJobs = new Lru<{ cause: string | undefined }>(REMEMBERED_BYTES);
  /** The event before the present one, if it told of a cause. */
  #causeEvent: BusEvent | undefined;

  constructor(private readonly store: Pick<Store, 'job'>) {}

  /** To be called for each event once it has been dealt with. */
  pass(event: BusEvent): void {
    this.#causeEvent = event.tag === tags.reactorCause ? event : undefined;
  }

  async of(event: BusEvent): Promise<string | undefined> {
    if (this.#causeEvent?.data.get('event') === event.tag) return str(this.#causeEvent.data.get('cause') ?? '');
    const jid = jidOf(event);
    if (jid === undefined) return undefined;
    return (this.#ofJobs.peek(jid) ?? this.remember(jid, (await this.store.job(jid))?.cause)).cause;
  }

  /** A full store may drop a job before its events have been read. */
  remember(jid: string, cause: string | undefined): { cause: string | undefined } {
    return this.#ofJobs.use(jid, BYTES_PER_JOB + (cause?.length ?? 0), () => ({ cause }));
  }
}
