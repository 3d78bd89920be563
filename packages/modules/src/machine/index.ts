import type { Domain } from '@muster/runtime';
import { diskFunctions } from './disk.ts';
import { psFunctions } from './ps.ts';
import { statusFunctions } from './status.ts';
import { systemFunctions } from './system.ts';

/** Reports on disks, load and processes, and reboots the machine. */
export const machineDomain: Domain = {
  functions: () => [...diskFunctions(), ...statusFunctions(), ...psFunctions(), ...systemFunctions()],
};
