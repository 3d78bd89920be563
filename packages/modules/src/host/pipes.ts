import { spawn } from 'node:child_process';
import { closeSync, constants, openSync } from 'node:fs';

/** The two descriptors of a pipe. Whoever opened it closes both. */
export interface Pipe {
  readonly read: number;
  readonly write: number;
}

export type StandardPipes = readonly [stdin: Pipe, stdout: Pipe, stderr: Pipe];

/** Holds a pipe on each of the descriptors 4, 5 and 6, prints its pid, and ends when its input does. */
const DONOR = `exec 3<&0
: | { exec 4<&0; : | { exec 5<&0; : | { exec 6<&0
  read -r pid rest </proc/self/stat && echo "$pid" && read -r rest <&3
}; }; }`;

function adoptPipes(pid: number): StandardPipes | undefined {
  const opened: number[] = [];
  const open = (fd: number, flags: number): number => {
    const adopted = openSync(`/proc/${pid}/fd/${fd}`, flags | constants.O_NONBLOCK);
    opened.push(adopted);
    return adopted;
  };
  const adopt = (fd: number): Pipe => ({ read: open(fd, constants.O_RDONLY), write: open(fd, constants.O_WRONLY) });
  try {
    return [adopt(4), adopt(5), adopt(6)];
  } catch {
    for (const fd of opened) closeSync(fd);
    return undefined;
  }
}

/**
 * Opens three real pipes, or gives `undefined` where there is no /proc.
 *
 * Node connects a child through sockets, on which `echo >/dev/stderr` and `cat /dev/stdin` fail, and it has no
 * pipe(2). So a shell makes the pipes and we take them over. Unlike a FIFO this needs no disk that can be written.
 */
export function openPipes(): Promise<StandardPipes | undefined> {
  return new Promise((resolve) => {
    const donor = spawn('/bin/sh', ['-c', DONOR], { cwd: '/', env: {}, stdio: ['pipe', 'pipe', 'ignore'] });
    donor.on('error', () => resolve(undefined));
    donor.on('close', () => resolve(undefined));
    donor.stdout?.once('data', (line: Buffer) => {
      resolve(adoptPipes(Number(line.toString())));
      donor.stdin.destroy();
    });
  });
}
