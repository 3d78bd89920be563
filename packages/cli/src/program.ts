import { codeOf, messageOf } from '@muster/values';
import { EXIT, exitCodeOf, UsageError } from './exit.ts';
import { warn } from './terminal.ts';

/** Takes the words after the program's name and gives the exit code. */
export type Program = (argv: readonly string[]) => Promise<number>;

function report(name: string, error: unknown, argv: readonly string[]): void {
  // An error without a code is a fault of ours, and its stack is what a bug report needs.
  const wantsStack = codeOf(error) === undefined || argv.includes('--hard-crash');
  warn(`${name}: ${wantsStack && error instanceof Error ? error.stack : messageOf(error)}`);
  if (error instanceof UsageError) warn(`Try '${name} --help'.`);
}

/** On SIGUSR1 Node would open its debugger to every local user, and log rotation or `saltutil.signal_job` may send it. */
export function ignoreDebuggerSignal(): void {
  process.on('SIGUSR1', () => {});
}

export function runProgram(name: string, program: Program): void {
  const argv = process.argv.slice(2);
  ignoreDebuggerSignal();
  // Stands if the event loop runs dry before the program has an answer.
  process.exitCode = EXIT.failed;
  program(argv).then(
    (code) => process.exit(code),
    (error: unknown) => {
      report(name, error, argv);
      process.exit(exitCodeOf(error));
    },
  );
}

/** Enough to report what is known, and short enough for a master that hangs. */
export const CLIENT_GRACE_MS = 3000;

export interface Interruption {
  readonly signal: AbortSignal;
  /** The shell's code for the signal that came, if one did. */
  exitCode(): number | undefined;
}

/** Turns SIGINT and SIGTERM into an abort. A program that has not finished `graceMs` later is ended. */
export function catchInterruption(graceMs: number): Interruption {
  const controller = new AbortController();
  const interrupt = (exitCode: number): void => {
    controller.abort(exitCode);
    setTimeout(() => process.exit(exitCode), graceMs).unref();
  };
  // Not `once`: npm and `timeout` pass on a signal that the whole group has already had.
  process.on('SIGINT', () => interrupt(EXIT.interrupted));
  process.on('SIGTERM', () => interrupt(EXIT.terminated));
  return { signal: controller.signal, exitCode: () => controller.signal.reason };
}

export function whenAborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    else signal.addEventListener('abort', () => resolve(), { once: true });
  });
}
