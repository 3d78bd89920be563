// What AFL++ starts. Node cannot fork, so one worker answers for every input, and is replaced when it dies.
import { spawnSync } from 'node:child_process';
import { writeSync } from 'node:fs';
import { constants } from 'node:os';

const [CONTROL, STATUS] = [198, 199];

writeSync(STATUS, Uint32Array.of(0));
for (;;) {
  const { signal, status } = spawnSync(process.execPath, process.argv.slice(2), { stdio: [0, 1, 2, CONTROL, STATUS] });
  if (status === 0) break;
  writeSync(STATUS, Uint32Array.of(constants.signals[signal ?? 'SIGABRT']));
}
