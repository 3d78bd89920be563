import { createHash } from 'node:crypto';

/** Each lane has a sequence of its own, so that a seed gives it the same choices however the lanes interleave. */
export function randomFor(seed, lane) {
  let count = 0;
  const next = () => createHash('sha256').update(`${seed} ${lane} ${count++}`).digest().readUInt32BE() / 2 ** 32;
  const between = (low, high) => Math.floor(low + next() * (high - low));
  return { between, chance: (share) => next() < share, pick: (items) => items[between(0, items.length)] };
}
