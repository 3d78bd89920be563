import { createHash } from 'node:crypto';
import { type BusEvent, encode } from '@muster/protocol';
import { callArguments, isDict, str, type Value } from '@muster/values';
import type { Reaction } from './actions.ts';

/** How often a reaction may follow from itself, in all, after one outside event. */
export const MOST_REPEATS = 10;
const REMEMBERED_JOBS = 10_000;

/** The reactions that led to an event. All chains from one outside event share their counts. */
export interface Chain {
  readonly reactions: ReadonlySet<string>;
  readonly repeats: Map<string, number>;
}

interface Started {
  readonly chain: Chain;
  /** Events that count as this job's while it runs, although they do not name it. */
  readonly echoes: readonly string[];
  readonly running: Set<string>;
}

function jidOf({ tag, data }: BusEvent): string | undefined {
  const sent = data.get('data');
  const named = isDict(sent) ? sent.get('__pub_jid') : undefined;
  return /^(?:salt\/(?:job|run|wheel)\/)?(\d{20})(?:\/|$)/.exec(tag)?.[1] ?? (named ? str(named) : undefined);
}

function withoutBookkeeping(value: Value): Value {
  return isDict(value)
    ? [...value].filter(([key]) => !str(key).startsWith('_')).map(([key, member]) => [key, withoutBookkeeping(member)])
    : value;
}

/** The same for events that say the same. */
function likenessOf({ tag, data }: BusEvent): string {
  return createHash('sha1')
    .update(encode([tag, withoutBookkeeping(data)]))
    .digest('base64');
}

/** Follows events back to the reactions that caused them, so that a loop is told from a burst. */
export class Causes {
  readonly #jobs = new Map<string, Started>();
  readonly #byEcho = new Map<string, Started>();

  /** Whether `see` needs this event. */
  concerns(tag: string): boolean {
    return this.#jobs.has(/^salt\/\w+\/(\d{20})\/ret/.exec(tag)?.[1] ?? '');
  }

  see({ tag }: BusEvent): void {
    const [, jid = '', id = ''] = /^salt\/\w+\/(\d{20})\/ret\/?(.*)/s.exec(tag) ?? [];
    const job = this.#jobs.get(jid);
    if (job?.running.delete(id) && job.running.size === 0) this.#silence(job);
  }

  chainOf(event: BusEvent): Chain {
    const cause =
      this.#jobs.get(jidOf(event) ?? '') ?? this.#byEcho.get(event.tag) ?? this.#byEcho.get(likenessOf(event));
    return cause?.chain ?? { reactions: new Set(), repeats: new Map() };
  }

  /** Counts a reaction, and gives how often it has now followed from itself. */
  count(chain: Chain, { name }: Reaction): number {
    // An ID may be made of event data, and so differ each time.
    const key = name.replace(/\d+/g, '');
    const repeats = chain.reactions.has(key) ? (chain.repeats.get(key) ?? 0) + 1 : 0;
    if (repeats > 0) chain.repeats.set(key, repeats);
    return repeats;
  }

  /** `minions` is empty for a job of the master's own. */
  started(
    jid: string,
    minions: readonly string[],
    { name, kind, call }: Reaction,
    event: BusEvent,
    chain: Chain,
  ): void {
    const { args, kwargs } = callArguments(call.arg);
    const firedTag = kind === 'runner' && call.fun === 'event.send' ? [str(args[0] ?? kwargs.get('tag') ?? '')] : [];
    const source = str(event.data.get('id') ?? '');
    const mayRepeatIt = kind === 'local' ? minions.includes(source) : kind === 'runner';
    const job: Started = {
      chain: { reactions: new Set(chain.reactions).add(name.replace(/\d+/g, '')), repeats: chain.repeats },
      echoes: [...firedTag, ...(mayRepeatIt ? [likenessOf(event)] : [])],
      running: new Set([kind === 'local' ? source : '']),
    };
    this.#jobs.set(jid, job);
    for (const echo of job.echoes) this.#byEcho.set(echo, job);
    const [oldest] = this.#jobs;
    if (!oldest || this.#jobs.size <= REMEMBERED_JOBS) return;
    this.#jobs.delete(oldest[0]);
    this.#silence(oldest[1]);
  }

  #silence(job: Started): void {
    for (const echo of job.echoes) if (this.#byEcho.get(echo) === job) this.#byEcho.delete(echo);
  }
}
