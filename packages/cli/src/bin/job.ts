import { runJobProcess } from '@muster/minion';
import { ignoreDebuggerSignal } from '../program.ts';

ignoreDebuggerSignal();
// Exits outright, since a function may have left a timer or a background command behind.
void runJobProcess().then(() => process.exit(0));
