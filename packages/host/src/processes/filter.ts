import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { ExecutionError } from '../errors.ts';
import { findProgram, SYSTEM_PATH } from './which.ts';

type Chunks = AsyncIterable<Buffer>;

/** Streams bytes through a program, such as a decompressor. */
export async function* filterThrough([name = '', ...args]: readonly string[], chunks: Chunks): Chunks {
  const program = findProgram(name, `${process.env.PATH ?? ''}:${SYSTEM_PATH}`);
  if (!program) throw new ExecutionError(`it needs the program ${name}, which is not installed`);
  const child = spawn(program, args, { env: {} });
  const ended = Promise.all([once(child, 'close'), text(child.stderr)]);
  // Input that does not arrive shows in the program's status, or in the caller's checksum.
  for (const step of [ended, pipeline(Readable.from(chunks), child.stdin)]) step.catch(() => undefined);
  try {
    yield* child.stdout;
    const [[status], complaint] = await ended;
    if (status !== 0) throw new ExecutionError(complaint.trim() || `${name} failed`);
  } finally {
    child.kill();
  }
}
