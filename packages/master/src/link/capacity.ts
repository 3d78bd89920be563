import type { Logger } from '@muster/config';

const DESCRIPTORS_PER_MINION = 2;
/** For the store, workers and local clients. */
const SPARE_DESCRIPTORS = 100;

/** Warns once that the fleet has outgrown the limit, at which new connections are closed without a word. */
export function capacityCheck(descriptorLimit: number, log: Logger): (minions: number) => void {
  const room = Math.max(0, Math.floor((descriptorLimit - SPARE_DESCRIPTORS) / DESCRIPTORS_PER_MINION));
  let hasWarned = false;
  return (minions) => {
    if (hasWarned || minions <= room) return;
    hasWarned = true;
    log.warn(
      `The limit of ${descriptorLimit} file descriptors leaves room for about ${room} minions, and more have keys. ` +
        "Raise it with LimitNOFILE in the master's unit, or with 'ulimit -n'.",
    );
  };
}
