import { MASK } from '@muster/config';
import type { PillarTerm, Verdict } from '@muster/targeting';
import { type Dict, repr } from '@muster/values';
import { Lru } from '../lru.ts';
import type { Copy } from './copies.ts';
import { digestOf, type Outline, partOf } from './outline.ts';

const MAX_BYTES = 32 * 1024 * 1024;
/** What each takes of the heap, roughly. */
const [TERM_BYTES, BYTES_PER_COPY, BYTES_PER_DIGEST] = [500, 40, 100];

/** What is known of one term. A verdict is never out of date, since it is kept by the version of the copy. */
export class TermVerdicts {
  readonly #byCopy = new WeakMap<Copy, Verdict>();
  /** By the digest of what the term reads, so that a large part which many minions share is matched once. */
  readonly #byDigest = new Map<string, Verdict>();
  /** Not yet counted against the cache's bound. */
  newBytes: number;

  constructor(keyLength: number) {
    this.newBytes = TERM_BYTES + 2 * keyLength;
  }

  /** `unread` if it takes the whole copy to tell. */
  byOutline(term: PillarTerm, copy: Copy): Verdict | 'unread' {
    const known = this.#byCopy.get(copy);
    if (known !== undefined || this.#byCopy.has(copy)) return known;
    if (!copy.outline) return 'unread';
    const { part, digest } = readOf(term, copy.outline);
    if (digest === undefined) return this.#note(copy, term.matches(part, MASK));
    return this.#byDigest.has(digest) ? this.#note(copy, this.#byDigest.get(digest)) : 'unread';
  }

  /** `limited` runs the matching, which leaves out the decoding. */
  byWhole(term: PillarTerm, copy: Copy, bytes: Uint8Array, limited: <T>(step: () => T) => T): Verdict {
    const known = limited(() => this.byOutline(term, copy));
    if (known !== 'unread') return known;
    const { part } = partOf(bytes, term.path);
    const verdict = limited(() => term.matches(part, MASK));
    const digest = copy.outline && readOf(term, copy.outline).digest;
    if (digest !== undefined) this.#byDigest.set(digest, verdict);
    this.newBytes += BYTES_PER_DIGEST;
    return this.#note(copy, verdict);
  }

  #note(copy: Copy, verdict: Verdict): Verdict {
    this.#byCopy.set(copy, verdict);
    this.newBytes += BYTES_PER_COPY;
    return verdict;
  }
}

/** What the term reads of an outline. With a `digest`, that is not all of it, and the digest stands for the whole. */
function readOf(
  { path }: PillarTerm,
  { bytes, hasAllKeys, digest }: Outline,
): { part: Dict; digest?: string | undefined } {
  const { part, hasStub } = partOf(bytes, path);
  if (!hasAllKeys && !(path[0] !== undefined && part.has(path[0]))) return { part, digest };
  return { part, digest: hasStub ? digestOf(Buffer.from(repr(part))) : undefined };
}

/** The verdicts of the terms that have been used lately. */
export class VerdictCache {
  readonly #terms = new Lru<TermVerdicts>(MAX_BYTES);

  /** Gives them to `work`, and counts what it has added. */
  during<T>(work: (verdictsOf: (term: PillarTerm) => TermVerdicts) => T): T {
    const used = new Map<PillarTerm, TermVerdicts>();
    const verdictsOf = (term: PillarTerm): TermVerdicts => {
      let verdicts = used.get(term);
      if (!verdicts) {
        // This must not change the cache, since the time limit can interrupt the work at any point.
        verdicts = this.#terms.peek(term.key) ?? new TermVerdicts(term.key.length);
        used.set(term, verdicts);
      }
      return verdicts;
    };
    try {
      return work(verdictsOf);
    } finally {
      for (const [{ key }, verdicts] of used) {
        this.#terms.use(key, verdicts.newBytes, () => verdicts);
        verdicts.newBytes = 0;
      }
    }
  }
}
