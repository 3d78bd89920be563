import { setFlagsFromString } from 'node:v8';

/**
 * A state run mostly ends before optimised code has paid for its making, which took a quarter of its processor time. So
 * only what stays hot is optimised. Later releases of Node have no such flag, and would complain of it.
 */
export function tuneForShortRun(): void {
  if (process.versions.node.startsWith('20.')) setFlagsFromString('--interrupt-budget=1000000');
}
