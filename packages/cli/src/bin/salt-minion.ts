import { saltMinion } from '../commands/salt-minion.ts';
import { runProgram } from '../program.ts';

runProgram('salt-minion', saltMinion);
