import { ignoreDebuggerSignal } from '../program.ts';
import { runShare } from '../swarm/share.ts';

ignoreDebuggerSignal();
void runShare().then(() => process.exit(0));
