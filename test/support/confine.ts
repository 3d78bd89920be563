import { fileURLToPath } from 'node:url';

const SCRIPT = fileURLToPath(new URL('confine.sh', import.meta.url));

interface Confinement {
  readonly hasOwnNetwork?: boolean;
  /** The options of `unshare` that give a user other than root the right to make namespaces. */
  readonly withoutRoot: readonly string[];
}

/**
 * The command line that runs `program` with processes and a /run of its own, and with the kernel's controls in /proc
 * and /sys read-only. Every process in there ends with the program, or with the caller.
 */
export function confined(program: readonly string[], { hasOwnNetwork, withoutRoot }: Confinement): string[] {
  return [
    ...['setpriv', '--pdeathsig', 'KILL', 'unshare', '--mount', '--pid', '--fork', '--kill-child', '--mount-proc'],
    ...(hasOwnNetwork ? ['--net'] : []),
    ...(process.getuid?.() === 0 ? [] : withoutRoot),
    ...['bash', SCRIPT, hasOwnNetwork ? 'own-network' : 'shared-network', ...program],
  ];
}
