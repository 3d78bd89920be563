/**
 * Finds, for each place in a text, the longest of many patterns that begins there, in time that is linear in the text
 * and the patterns. It is Aho and Corasick's automaton over the reversed patterns, run from the end of the text.
 *
 * Most texts hold no secret, so little is built ahead. The patterns are only sorted, which makes each state a range of
 * them, and a state is made when a text first reaches it. A filter skips the places at which no pattern ends.
 */

/** No pattern may be shorter. */
export const SHORTEST_PATTERN = 4;

const ROOT = 0;
/** The fields of a state, which stands for the first DEPTH characters of the reversed patterns in [FROM, TO). */
const [FROM, TO, DEPTH, FALLBACK, LONGEST, FIRST_CHILD] = [0, 1, 2, 3, 4, 5];
const FIELDS = 6;
const FILTER_SLOTS_PER_PATTERN = 64;

function reversed(text: string): string {
  return Buffer.from(text, 'utf16le').reverse().swap16().toString('utf16le');
}

/** A hash of the few characters before `end`. */
function endingAt(text: string, end: number): number {
  let hash = 0;
  for (let at = end - SHORTEST_PATTERN; at < end; at++) hash = Math.imul(hash + text.charCodeAt(at), 0x9e3779b1);
  return hash;
}

export class Search {
  readonly #sorted: string[];
  readonly #filter: Uint8Array;
  readonly #filterShift: number;
  /** A state is the offset of its fields. */
  #states = new Int32Array(FIELDS * 2);
  #used = FIELDS;
  /** By the place of the child's range: all but each state's first child, which is its only one in a long pattern. */
  readonly #laterChildren = new Map<number, number>();

  constructor(readonly patterns: readonly string[]) {
    this.#sorted = patterns.map(reversed).sort();
    this.#states[ROOT + TO] = patterns.length;
    this.#filterShift = Math.clz32(patterns.length * FILTER_SLOTS_PER_PATTERN);
    this.#filter = new Uint8Array(2 ** (32 - this.#filterShift));
    for (const pattern of patterns) this.#filter[endingAt(pattern, pattern.length) >>> this.#filterShift] = 1;
  }

  /** `onMatch` hears of each place at which a pattern begins, from the last to the first. */
  run(text: string, onMatch: (at: number, length: number) => void): void {
    for (let end = text.length; end >= SHORTEST_PATTERN; ) {
      if (this.#filter[endingAt(text, end) >>> this.#filterShift] === 0) {
        end--;
        continue;
      }
      let [state, at] = [ROOT, end];
      do {
        state = this.#next(state, text.charCodeAt(--at));
        if (this.#field(state, LONGEST) > 0) onMatch(at, this.#field(state, LONGEST));
      } while (at > 0 && (end - at < SHORTEST_PATTERN || this.#field(state, DEPTH) >= SHORTEST_PATTERN));
      // The filter takes over again, from the few characters that may still be the end of a pattern.
      end = at > 0 ? at + this.#field(state, DEPTH) : 0;
    }
  }

  #field(state: number, field: number): number {
    return this.#states[state + field] ?? 0;
  }

  /** Follows the fallbacks to the first state that has such a child already, and makes those that are missing before it. */
  #next(start: number, code: number): number {
    let unmade: [parent: number, from: number][] | undefined;
    let found = ROOT;
    for (let state = start; ; state = this.#field(state, FALLBACK)) {
      const from = this.#firstWith(state, code);
      if (from < this.#field(state, TO) && this.#codeAfter(state, from) === code) {
        found = this.#child(state, from);
        if (found !== ROOT) break;
        unmade ??= [];
        unmade.push([state, from]);
      }
      if (state === ROOT) break;
    }
    // The shallowest comes first, since each is the fallback of the next.
    return unmade?.reduceRight((fallback, [parent, from]) => this.#make(parent, from, fallback), found) ?? found;
  }

  /** -1 for a pattern that ends at the state, which sorts first. */
  #codeAfter(state: number, pattern: number): number {
    const [text = '', depth] = [this.#sorted[pattern], this.#field(state, DEPTH)];
    return depth < text.length ? text.charCodeAt(depth) : -1;
  }

  /** The first of the state's patterns that goes on with this character or a later one. */
  #firstWith(state: number, code: number): number {
    let [low, high] = [this.#field(state, FROM), this.#field(state, TO)];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.#codeAfter(state, middle) < code) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  #childKey(parent: number, from: number): number {
    return this.#field(parent, DEPTH) * this.#sorted.length + from;
  }

  /** The root if it has not been made. */
  #child(parent: number, from: number): number {
    const first = this.#field(parent, FIRST_CHILD);
    if (first === ROOT || this.#field(first, FROM) === from) return first;
    return this.#laterChildren.get(this.#childKey(parent, from)) ?? ROOT;
  }

  #make(parent: number, from: number, fallback: number): number {
    if (this.#used === this.#states.length) {
      const larger = new Int32Array(this.#used * 2);
      larger.set(this.#states);
      this.#states = larger;
    }
    const [states, state, depth] = [this.#states, this.#used, this.#field(parent, DEPTH) + 1];
    this.#used += FIELDS;
    states[state + FROM] = from;
    states[state + TO] = this.#firstWith(parent, this.#codeAfter(parent, from) + 1);
    states[state + DEPTH] = depth;
    states[state + FALLBACK] = fallback;
    states[state + LONGEST] = this.#sorted[from]?.length === depth ? depth : this.#field(fallback, LONGEST);
    if (states[parent + FIRST_CHILD] === ROOT) states[parent + FIRST_CHILD] = state;
    else this.#laterChildren.set(this.#childKey(parent, from), state);
    return state;
  }
}
