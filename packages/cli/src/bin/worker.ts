import { ignoreDebuggerSignal } from '../program.ts';
import { runWorker } from '../worker/worker-process.ts';

ignoreDebuggerSignal();
runWorker();
