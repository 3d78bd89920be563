// A supervisor is a small process that runs one command and outlives whoever started it. It reads one order, starts the
// command on real pipes, and keeps its output in memory. It then writes a report to its starter, which confirms it.
// If the report is large, if the command timed out, if someone watches, or if the starter has gone or is slow, it starts
// a deputy instead, a program that the order names, and gives the report to that. After a confirmed report on a short
// command that left no process behind, it writes one byte and waits for another order. Otherwise it ends.
//
// Orders and reports are made of frames, each after its length. A report's frames begin with a letter: `n` for the
// starter's note, which only a deputy gets; `s` just before the command starts, and `u` if it then could not; `1` and
// `2` for output; and `e` for the end. A deputy may be of a later release, so this format must stay readable.
import { type ChildProcessByStdio, spawn } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';
import { headerOf, MessageReader } from '@muster/protocol';
import { DEFAULT_OUTPUT_LIMIT, LINGER_MS } from './capture.ts';
import type { Environment } from './launch.ts';
import type { OutputStream, ProcessResult } from './run-process.ts';
import { SUPERVISOR_SCRIPT } from './supervisor-script.ts';
import { findProgram, SYSTEM_PATH } from './which.ts';

/** A larger report would hold the starter up, and stay in its memory. */
const SMALL_REPORT_BYTES = 256 * 1024;
/** Until it is confirmed, a report is on no disk. But a deputy would add to the load that may be slowing the starter. */
const PATIENCE_SECONDS = 10;
const SIGNAL_BITS = 0x7f;

export interface Program {
  readonly argv: readonly string[];
  readonly env: Environment;
  /** It runs in the first of these that can be entered. */
  readonly folders: readonly string[];
}

export interface SupervisedCommand extends Program {
  readonly stdin: string | undefined;
  readonly mergeStderr: boolean;
  readonly timeoutMs: number | undefined;
}

export interface Deputy extends Program {
  /** Whatever it needs to know beside the report. */
  readonly note: Uint8Array;
  /** Once this file exists, the deputy is started at once and gets the output as it comes. */
  readonly watchedIf: string;
  /** A deputy that fails is started again, for some minutes, while this file exists. */
  readonly wantedIf: string;
}

function framed(bytes: Uint8Array): Uint8Array[] {
  return [headerOf(bytes), bytes];
}

/** No word of a program can hold a null character, so one ends each. */
function fieldsOf(name: string, { argv, env, folders }: Program): Record<string, string> {
  const joined = (words: readonly string[]): string => `${words.join('\0')}\0`;
  let variables = '';
  for (const key in env) if (env[key] !== undefined) variables += `${key}\0${env[key]}\0`;
  return { [`${name}_argv`]: joined(argv), [`${name}_env`]: variables, [`${name}_folders`]: joined(folders) };
}

function orderOf(command: SupervisedCommand, deputy: Deputy): Buffer {
  const settings = {
    note: deputy.note,
    watched_if: deputy.watchedIf,
    wanted_if: deputy.wantedIf,
    streams: command.mergeStderr ? '1' : '12',
    stdin: command.stdin ?? '',
    has_stdin: command.stdin === undefined ? '' : '1',
    timeout: String(command.timeoutMs === undefined ? '' : command.timeoutMs / 1000),
    limit: String(DEFAULT_OUTPUT_LIMIT),
    linger: String(LINGER_MS / 1000),
    small: String(SMALL_REPORT_BYTES),
    patience: String(PATIENCE_SECONDS),
  };
  // What a command leaves running would die of SIGPIPE at its next write.
  const drain = { argv: ['cat'], env: { PATH: SYSTEM_PATH }, folders: ['/'] };
  const fields = {
    ...settings,
    ...fieldsOf('command', command),
    ...fieldsOf('deputy', deputy),
    ...fieldsOf('drain', drain),
  };
  const values = Object.values(fields).map((value) => (typeof value === 'string' ? Buffer.from(value) : value));
  const order = Buffer.concat([Buffer.from(Object.keys(fields).join(' ')), ...values].flatMap(framed));
  return Buffer.concat(framed(order));
}

export interface ReportListener {
  onNote?(note: Buffer): void;
  onOutput?(stream: OutputStream, chunk: Buffer): void;
}

/**
 * `unstarted` if the command certainly did not start, and nothing if the report breaks off. After a timeout the command
 * is only stopped, and whoever reads the report has to kill it.
 */
export function readReport(
  from: Readable,
  listener: ReportListener = {},
): Promise<ProcessResult | 'unstarted' | undefined> {
  const frames = new MessageReader();
  const output: Record<OutputStream, Buffer[]> = { stdout: [], stderr: [] };
  let hasStarted = false;
  const resultOf = (ending: Buffer): ProcessResult => {
    const [pid = 0, isCut, status] = ending.toString().trim().split(' ').map(Number);
    const signal = (status ?? 9) & SIGNAL_BITS;
    return {
      pid,
      retcode: signal ? -signal : (status ?? 0) >> 8,
      stdout: Buffer.concat(output.stdout),
      stderr: Buffer.concat(output.stderr),
      timedOut: status === undefined,
      truncated: isCut === 1,
    };
  };
  return new Promise((settle) => {
    const resolve = (report: ProcessResult | 'unstarted' | undefined): void => {
      from.off('data', onData).off('error', onError).off('end', onEnd);
      settle(report);
    };
    const onError = (): void => resolve(undefined);
    const onEnd = (): void => resolve(hasStarted ? undefined : 'unstarted');
    const onData = (bytes: Buffer): void => {
      frames.push(bytes);
      for (let frame = frames.next(); frame; frame = frames.next()) {
        const [kind, body] = [frame.toString('latin1', 0, 1), frame.subarray(1)];
        hasStarted = kind !== 'u';
        if (kind === 'n') listener.onNote?.(body);
        else if (kind === 'e') resolve(resultOf(body));
        else if (kind === '1' || kind === '2') {
          const stream = kind === '1' ? 'stdout' : 'stderr';
          output[stream].push(body);
          listener.onOutput?.(stream, body);
        }
      }
    };
    if (from.readable) from.on('data', onData).on('error', onError).on('end', onEnd);
    else onEnd();
  });
}

/** It does nothing until it has its order, and ends if its starter does first. */
export class Supervisor {
  readonly exited: Promise<void>;

  private constructor(
    readonly child: ChildProcessByStdio<Writable, Readable, null>,
    readonly pid: number,
  ) {
    this.exited = new Promise((resolve) => child.once('exit', () => resolve()));
  }

  /** Nothing where Perl is not installed. */
  static start(env: Environment): Supervisor | undefined {
    const perl = findProgram('perl', '/usr/bin:/bin:/usr/local/bin');
    if (!perl) return undefined;
    const notForPerl = Object.entries(env).filter(([key]) => !key.startsWith('PERL'));
    const child = spawn(perl, ['-e', 'eval $ENV{SCRIPT}; exit 1'], {
      argv0: 'muster-supervisor',
      cwd: '/',
      // As an argument, the script would fill every list of processes.
      env: { ...Object.fromEntries(notForPerl), PERL_SKIP_LOCALE_INIT: '1', SCRIPT: SUPERVISOR_SCRIPT },
      detached: true,
      stdio: ['pipe', 'pipe', 'ignore'],
    }).on('error', () => {});
    if (child.pid === undefined) return undefined;
    // A process that dies early is reported through its exit.
    for (const stream of [child.stdin, child.stdout]) stream.on('error', () => {});
    return new Supervisor(child, child.pid);
  }

  /** Gives nothing if the report has gone to the deputy, or if the supervisor was killed. */
  run(command: SupervisedCommand, deputy: Deputy): ReturnType<typeof readReport> {
    this.child.stdin.write(orderOf(command, deputy));
    return readReport(this.child.stdout);
  }

  /** Tells it that its report is safe. True if it then waits for another order, and false if it ends. */
  confirm(): Promise<boolean> {
    const { stdin, stdout } = this.child;
    return new Promise((resolve) => {
      const onEnd = (): void => resolve(false);
      if (!stdout.readable) return onEnd();
      stdout.once('close', onEnd).once('data', () => {
        stdout.off('close', onEnd);
        resolve(true);
      });
      stdin.write('.');
    });
  }

  /** It takes no further order, and gives a report that has not been confirmed to its deputy. */
  dismiss(): void {
    this.child.stdin.end();
  }
}
