import { saltApi } from '../commands/salt-api.ts';
import { runProgram } from '../program.ts';

runProgram('salt-api', saltApi);
