import { createHash, randomBytes } from 'node:crypto';
import { MAX_CAUSE_LENGTH } from '@muster/protocol';
import { Lru } from '../lru.ts';
import type { Reaction } from './actions.ts';

/** How often a reaction may follow from one run of itself, on each minion. */
export const MOST_REPEATS = 10;
const PART_LENGTH = 8;
const LINK = /^[\w-]{8}:[\w-]{8}$/;
const MOST_LINKS = Math.floor(MAX_CAUSE_LENGTH / (2 * PART_LENGTH + 2));
const [COUNTS_BYTES, BYTES_PER_COUNT] = [32 * 1024 * 1024, 200];

/**
 * A cause has a link for each reaction that led up to it: a hash of the declaration, and a random name for its first run.
 * All that follows from that run shares the link, so a loop that fans out is counted as one.
 */
export interface Step {
  /** For the reaction's job. */
  readonly cause: string;
  /** The link of the reaction, if it is among its own causes. */
  readonly repeats: string | undefined;
}

export function stepFrom(cause: string | undefined, { declaration }: Reaction): Step {
  const links = cause?.split(' ').filter((link) => LINK.test(link)) ?? [];
  const hash = createHash('sha256').update(declaration).digest('base64url').slice(0, PART_LENGTH);
  const repeats = links.find((link) => link.startsWith(hash));
  const added = repeats ? [] : [`${hash}:${randomBytes(PART_LENGTH).toString('base64url').slice(0, PART_LENGTH)}`];
  return { cause: [...links, ...added].slice(-MOST_LINKS).join(' '), repeats };
}

/** Counts repeats by minion, so that a reaction may pass through a fleet of any size, but never go round for ever. */
export class Repeats {
  /** By link and minion. */
  readonly #counts = new Lru<{ count: number }>(COUNTS_BYTES);

  count(link: string, minions: readonly string[]): void {
    for (const id of minions) this.#raise(`${link} ${id}`);
  }

  /** Nothing if the reaction may run on these. `isNews` the first time that it may not. */
  refusal(link: string, minions: readonly string[]): { isNews: boolean } | undefined {
    const spent = minions.find((id) => (this.#counts.peek(`${link} ${id}`)?.count ?? 0) >= MOST_REPEATS);
    return spent === undefined ? undefined : { isNews: this.#raise(`${link} ${spent}`) === MOST_REPEATS + 1 };
  }

  #raise(key: string): number {
    return ++this.#counts.use(key, this.#counts.peek(key) ? 0 : BYTES_PER_COUNT, () => ({ count: 0 })).count;
  }
}
