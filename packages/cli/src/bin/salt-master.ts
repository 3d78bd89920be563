import { saltMaster } from '../commands/salt-master.ts';
import { runProgram } from '../program.ts';

runProgram('salt-master', saltMaster);
