import { saltCp } from '../commands/salt-cp.ts';
import { runProgram } from '../program.ts';

runProgram('salt-cp', saltCp);
