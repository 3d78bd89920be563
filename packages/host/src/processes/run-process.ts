import { type ChildProcess, type StdioOptions, spawn } from 'node:child_process';
import { addAbortListener, once } from 'node:events';
import { closeSync, fchownSync } from 'node:fs';
import { Socket } from 'node:net';
import { constants } from 'node:os';
import type { Readable, Writable } from 'node:stream';
import { codeOf, messageOf } from '@muster/values';
import { ExecutionError } from '../errors.ts';
import { afterDelay } from '../timer.ts';
import { Capture, DEFAULT_OUTPUT_LIMIT } from './capture.ts';
import { type Launch, type LaunchPlan, planLaunch } from './launch.ts';
import { openPipes, type StandardPipes } from './pipes.ts';
import { killProcessTree } from './process-tree.ts';

export type OutputStream = 'stdout' | 'stderr';

export interface ProcessSpec extends Launch {
  readonly stdin?: string | Uint8Array;
  /** Sends errors down the same pipe as the output, so that their order is the true one. */
  readonly mergeStderr?: boolean;
  readonly timeoutMs?: number;
  /** Ends the process as the timeout does. */
  readonly signal?: AbortSignal;
  /** The most bytes that are kept of each stream. The rest is read and dropped. */
  readonly outputLimit?: number;
  /** It never opens `/dev/stdout` or the like, so it can do without real pipes, which take a shell to make. */
  readonly takesSockets?: boolean;
  /** Takes the standard output, of any length, in place of keeping it. The run lasts until this has finished. */
  readonly readOutput?: (output: Readable) => Promise<void>;
  /** Hears of what is kept, as it comes. */
  readonly onOutput?: ((stream: OutputStream, chunk: Buffer) => void) | undefined;
}

export interface ProcessResult {
  readonly pid: number;
  /** The exit status, or minus the number of the signal that ended the process. */
  readonly retcode: number;
  readonly stdout: Buffer;
  readonly stderr: Buffer;
  readonly timedOut: boolean;
  readonly truncated: boolean;
}

interface Connected {
  readonly child: ChildProcess;
  readonly stdin: Writable | null;
  readonly stdout: Readable | null;
  readonly stderr: Readable | null;
}

/** The child stays in this process's session, so that ending a job also ends what its commands left behind. */
function launch({ file, args, options }: LaunchPlan, stdio: StdioOptions): ChildProcess {
  return spawn(file, args, { ...options, stdio });
}

function connectBySockets(spec: ProcessSpec): Connected {
  const child = launch(planLaunch(spec, spec.mergeStderr), [
    spec.stdin === undefined ? 'ignore' : 'pipe',
    'pipe',
    'pipe',
  ]);
  return { child, stdin: child.stdin, stdout: child.stdout, stderr: child.stderr };
}

function connectByPipes(spec: ProcessSpec, { input, output, errors }: StandardPipes): Connected {
  const theirs = [input?.read, output.write, errors?.write].filter((fd) => fd !== undefined);
  try {
    // Opening /dev/stdout takes the permission of the pipe's owner.
    if (spec.identity && process.geteuid?.() === 0) for (const fd of theirs) fchownSync(fd, spec.identity.uid, -1);
    const child = launch(planLaunch(spec), [input?.read ?? 'ignore', output.write, (errors ?? output).write]);
    return {
      child,
      stdin: input ? new Socket({ fd: input.write, readable: false }) : null,
      stdout: new Socket({ fd: output.read, writable: false }),
      stderr: errors ? new Socket({ fd: errors.read, writable: false }) : null,
    };
  } catch (error) {
    for (const fd of [input?.write, output.read, errors?.read]) if (fd !== undefined) closeSync(fd);
    throw error;
  } finally {
    for (const fd of theirs) closeSync(fd);
  }
}

function startFailure(error: unknown, { argv }: Launch): Error {
  if (error instanceof ExecutionError) return error;
  const reasons: Record<string, string> = {
    E2BIG: 'its arguments and environment are too long',
    EACCES: 'permission denied',
    ENOENT: 'it, or its interpreter, was not found',
  };
  return new ExecutionError(`cannot run ${argv[0]}: ${reasons[codeOf(error) ?? ''] ?? messageOf(error)}`, {
    cause: error,
  });
}

async function supervise({ child, stdin, stdout, stderr }: Connected, spec: ProcessSpec): Promise<ProcessResult> {
  const limit = spec.outputLimit ?? DEFAULT_OUTPUT_LIMIT;
  const output = new Capture(spec.readOutput ? null : stdout, limit, (chunk) => spec.onOutput?.('stdout', chunk));
  const errors = new Capture(stderr, limit, (chunk) => spec.onOutput?.('stderr', chunk));
  // A command need not read its input.
  stdin?.on('error', () => {}).end(spec.stdin ?? '');
  let cancelTimeout = (): void => {};
  let abortListener: Disposable | undefined;
  try {
    const timedOut = await new Promise<boolean>((resolve, reject) => {
      Promise.all([once(child, 'exit'), stdout && spec.readOutput?.(stdout)]).then(() => resolve(false), reject);
      if (spec.timeoutMs !== undefined) cancelTimeout = afterDelay(spec.timeoutMs, () => resolve(true));
      if (spec.signal) abortListener = addAbortListener(spec.signal, () => resolve(true));
    });
    if (!timedOut) await Promise.all([output.finish(), errors.finish()]);
    const { pid = 0, exitCode, signalCode } = child;
    // Once the child has been reaped its pid may be another's.
    if (exitCode === null && signalCode === null) killProcessTree(pid, 'SIGKILL');
    const retcode = exitCode ?? -constants.signals[signalCode ?? 'SIGKILL'];
    const truncated = output.truncated || errors.truncated;
    return { pid, retcode, stdout: output.bytes(), stderr: errors.bytes(), timedOut, truncated };
  } finally {
    cancelTimeout();
    abortListener?.[Symbol.dispose]();
    stdin?.destroy();
    output.close();
    errors.close();
    // After a timeout, a process that is stuck in the kernel is not waited for.
    child.unref();
  }
}

/** Runs a program until it has ended. Throws only when it cannot be started. */
export async function runProcess(spec: ProcessSpec): Promise<ProcessResult> {
  let pipes: StandardPipes | undefined;
  let connected: Connected | undefined;
  try {
    const needs = {
      input: spec.stdin !== undefined,
      errors: !spec.mergeStderr,
      isForeign: spec.identity !== undefined,
    };
    pipes = spec.takesSockets ? undefined : await openPipes(needs);
    connected = pipes ? connectByPipes(spec, pipes) : connectBySockets(spec);
    return await supervise(connected, spec);
  } catch (error) {
    throw startFailure(error, spec);
  } finally {
    pipes?.release(connected?.stdout?.readableEnded === true && (connected.stderr?.readableEnded ?? true));
  }
}

/** Starts a program with no input or output, and gives its pid without waiting for it. */
export async function startProcess(spec: Launch): Promise<number> {
  try {
    const child = launch(planLaunch(spec), 'ignore');
    await once(child, 'spawn');
    child.unref();
    return child.pid ?? 0;
  } catch (error) {
    throw startFailure(error, spec);
  }
}
