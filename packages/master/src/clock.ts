export interface Clock {
  /** Milliseconds since 1970. It can jump, so it only labels things. */
  wall(): number;
  /** Milliseconds that only go forward, for every timeout. */
  steady(): number;
}

export const systemClock: Clock = {
  // `Date.now` has whole milliseconds, and job ids and stamps have six decimals.
  wall: () => Date.now() + (performance.now() % 1),
  steady: () => performance.now(),
};
