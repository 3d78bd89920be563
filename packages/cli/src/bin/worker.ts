import { runWorker } from '@muster/master';
import { ignoreDebuggerSignal } from '../program.ts';

ignoreDebuggerSignal();
runWorker();
