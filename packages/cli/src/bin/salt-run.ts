import { saltRun } from '../commands/salt-run.ts';
import { runProgram } from '../program.ts';

runProgram('salt-run', saltRun);
