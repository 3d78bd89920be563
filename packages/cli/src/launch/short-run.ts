import { setFlagsFromString } from 'node:v8';

/**
 * V8's optimising compiler took a quarter of a state run's processor time, and most runs end before that pays off. So
 * only code that stays hot is optimised. Later releases of Node lack this flag, and would complain of it.
 */
export function tuneForShortRun(): void {
  if (process.versions.node.startsWith('20.')) setFlagsFromString('--interrupt-budget=1000000');
}
