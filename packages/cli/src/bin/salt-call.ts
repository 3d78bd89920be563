import { saltCall } from '../commands/salt-call.ts';
import { runProgram } from '../program.ts';

runProgram('salt-call', saltCall);
