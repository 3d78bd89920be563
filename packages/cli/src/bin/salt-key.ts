import { saltKey } from '../commands/salt-key.ts';
import { runProgram } from '../program.ts';

runProgram('salt-key', saltKey);
