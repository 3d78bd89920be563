import { constants, fstatSync, ftruncateSync, openSync, readFileSync, unlinkSync, writeSync } from 'node:fs';
import { dirname } from 'node:path';
import { createFolders } from '@muster/config';
import { MusterError, messageOf } from '@muster/values';

export interface PidFile {
  /** Call once the daemon is up: a second copy that fails to start must leave the first one's number alone. */
  claim(): void;
  release(): void;
}

function writing<T>(work: () => T): T {
  try {
    return work();
  } catch (cause) {
    throw new MusterError('PID_FILE', `cannot write the pid file: ${messageOf(cause)}`, { cause });
  }
}

/** Opens the file now, while the process may still be root. */
export function openPidFile(path: string): PidFile {
  const descriptor = writing(() => {
    createFolders(dirname(path));
    return openSync(path, constants.O_WRONLY | constants.O_CREAT | constants.O_NOFOLLOW, 0o644);
  });
  const line = `${process.pid}\n`;
  return {
    claim() {
      ftruncateSync(descriptor);
      writing(() => writeSync(descriptor, line, 0));
    },
    release() {
      try {
        if (fstatSync(descriptor).size > 0 && readFileSync(path, 'utf8') !== line) return;
        // Emptied first, since the folder may belong to root and this process no longer does.
        ftruncateSync(descriptor);
        unlinkSync(path);
      } catch {
        // An empty pid file names no process.
      }
    },
  };
}
