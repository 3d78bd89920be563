import { saltCall } from '../commands/salt-call.ts';
import { tuneForShortRun } from '../launch/short-run.ts';
import { runProgram } from '../program.ts';

tuneForShortRun();
runProgram('salt-call', saltCall);
