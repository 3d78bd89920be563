import { salt } from '../commands/salt.ts';
import { runProgram } from '../program.ts';

runProgram('salt', salt);
