import { spawn } from 'node:child_process';
import { closeSync, constants, openSync } from 'node:fs';

/** The two descriptors of a pipe. Whoever opened it closes both. */
export interface Pipe {
  readonly read: number;
  readonly write: number;
}

/** What a command needs: a pipe for its output, and one each for input and errors if it has those. */
export interface PipeNeeds {
  readonly input: boolean;
  readonly errors: boolean;
  /** The pipes go to another user, so they serve no command before or after. */
  readonly isForeign: boolean;
}

export interface StandardPipes {
  readonly input: Pipe | undefined;
  readonly output: Pipe;
  readonly errors: Pipe | undefined;
  /** Call once. Pipes that were read to their end are empty and have no writer left, so another command can use them. */
  release(wereReadToEnd: boolean): void;
}

const MAX_SPARE_PIPES = 6;
/** A reading descriptor of each pipe that no command is using. They spare a command the start of a second process. */
const spare: number[] = [];

/** Holds a pipe on each of the descriptors 4, 5 and 6, prints its pid, and ends when its input does. */
const DONOR = `exec 3<&0
: | { exec 4<&0; : | { exec 5<&0; : | { exec 6<&0
  read -r pid rest </proc/self/stat && echo "$pid" && read -r rest <&3
}; }; }`;

/** Opens every one, or none. */
function openAll(ends: readonly (readonly [path: string, flags: number])[]): number[] | undefined {
  const opened: number[] = [];
  try {
    for (const [path, flags] of ends) opened.push(openSync(path, flags | constants.O_NONBLOCK));
    return opened;
  } catch {
    for (const fd of opened) closeSync(fd);
    return undefined;
  }
}

/**
 * A reading descriptor for each of three new pipes.
 *
 * Node connects a child through sockets, on which `echo >/dev/stderr` and `cat /dev/stdin` fail, and it has no
 * pipe(2). So a shell makes the pipes and we take them over. Unlike a FIFO this needs no disk that can be written.
 */
function newPipes(): Promise<number[] | undefined> {
  return new Promise((resolve) => {
    const donor = spawn('/bin/sh', ['-c', DONOR], { cwd: '/', env: {}, stdio: ['pipe', 'pipe', 'ignore'] });
    donor.on('error', () => resolve(undefined));
    donor.stdout?.once('data', (line: Buffer) => {
      const held = openAll([4, 5, 6].map((fd) => [`/proc/${Number(line.toString())}/fd/${fd}`, constants.O_RDONLY]));
      resolve(held);
      donor.stdin.destroy();
    });
    donor.on('close', () => resolve(undefined));
  });
}

function putAway(held: readonly number[], isReusable: boolean): void {
  for (const fd of held) {
    if (isReusable && spare.length < MAX_SPARE_PIPES) spare.push(fd);
    else closeSync(fd);
  }
}

function lend(held: readonly number[], needs: PipeNeeds): StandardPipes | undefined {
  const ends = openAll(
    held.flatMap((fd) =>
      [constants.O_RDONLY, constants.O_WRONLY].map((flags) => [`/proc/self/fd/${fd}`, flags] as const),
    ),
  );
  // Input may be left unread, and its writer must learn when the command has closed it.
  const kept = ends && !needs.isForeign ? held.slice(0, needs.input ? -1 : undefined) : [];
  putAway(held.slice(kept.length), false);
  if (!ends) return undefined;
  const next = (): Pipe => ({ read: ends.shift() as number, write: ends.shift() as number });
  return {
    output: next(),
    errors: needs.errors ? next() : undefined,
    input: needs.input ? next() : undefined,
    release: (wereReadToEnd) => putAway(kept, wereReadToEnd),
  };
}

/** Opens real pipes, or gives `undefined` where there is no /proc. */
export async function openPipes(needs: PipeNeeds): Promise<StandardPipes | undefined> {
  const count = 1 + Number(needs.errors) + Number(needs.input);
  const reused = !needs.isForeign && spare.length >= count ? lend(spare.splice(0, count), needs) : undefined;
  if (reused) return reused;
  const held = await newPipes();
  if (!held) return undefined;
  putAway(held.splice(count), true);
  return lend(held, needs);
}
