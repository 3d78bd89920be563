import { muster } from '../commands/muster.ts';
import { runProgram } from '../program.ts';

runProgram('muster', muster);
