/** After its own trouble the master gives everyone 8 s. The rest is for it to start. */
export const GRACE_MS = 10_000;
/** A loss is noticed up to 7 s after its cause has gone, and a minion then needs up to 3 s to be back. */
export const AFTERMATH_MS = 10_000;

/** The faults that keep a master from judging presence. */
export const troublesAmong = (faults) =>
  faults.filter(({ role, isHarmless, cutsEveryone }) => role !== 'minion' && !isHarmless && !cutsEveryone);

/** Until when a minion's fault can show. The master's troubles put off the news. */
export function newsDueBy(cause, troubles, failoverMs) {
  return troubles.reduce(
    (due, trouble) => (trouble.from <= due ? Math.max(due, trouble.to + GRACE_MS + failoverMs) : due),
    cause.to + AFTERMATH_MS + failoverMs,
  );
}
