import { runPillarWorker } from '@muster/master';
import { ignoreDebuggerSignal } from '../program.ts';

ignoreDebuggerSignal();
runPillarWorker();
