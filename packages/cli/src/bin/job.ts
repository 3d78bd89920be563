import { runJobProcess } from '@muster/minion';

// Node's default is to open its debugger to every local user, and `saltutil.signal_job` can send this signal.
process.on('SIGUSR1', () => {});

// Exits outright, since a function may have left a timer or a background command behind.
void runJobProcess().then(() => process.exit(0));
