import type { Readable } from 'node:stream';
import { DEFAULT_OUTPUT_LIMIT, ExecutionError } from '@muster/host';
import type { Container } from './containers.ts';
import { type Engine, type JsonObject, route } from './engine.ts';

export interface Output {
  readonly stdout: string;
  readonly stderr: string;
  /** Both, in the order in which they came. */
  readonly all: string;
}

const HEADER_BYTES = 8;
const STDERR = 2;

async function bytesOf(stream: Readable): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of stream) {
    length += chunk.length;
    if (length > DEFAULT_OUTPUT_LIMIT)
      throw new ExecutionError(`The output is longer than ${DEFAULT_OUTPUT_LIMIT} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Without a terminal, output comes in frames, each with its stream in the first byte and its length in the last four. */
export async function outputOf(stream: Readable, hasTerminal = false): Promise<Output> {
  const bytes = await bytesOf(stream);
  // Podman frames the log of a terminal too.
  if (hasTerminal && (bytes.length < HEADER_BYTES || bytes.readUInt32LE(0) > STDERR))
    return { stdout: bytes.toString(), stderr: '', all: bytes.toString() };
  const frames: { isError: boolean; data: Buffer }[] = [];
  for (let start = 0; start < bytes.length; ) {
    const end = start + HEADER_BYTES + (start + HEADER_BYTES <= bytes.length ? bytes.readUInt32BE(start + 4) : 0);
    if (end > bytes.length) throw new ExecutionError("The container's output breaks off");
    frames.push({ isError: (bytes[start] ?? 0) >= STDERR, data: bytes.subarray(start + HEADER_BYTES, end) });
    start = end;
  }
  const joined = (chosen: typeof frames): string => Buffer.concat(chosen.map(({ data }) => data)).toString();
  return {
    stdout: joined(frames.filter(({ isError }) => !isError)),
    stderr: joined(frames.filter(({ isError }) => isError)),
    all: joined(frames),
  };
}

export async function logsOf(engine: Engine, { Id, Config }: Container, query: JsonObject = {}): Promise<string> {
  const stream = await engine.open(route`/containers/${Id}/logs`, {
    query: { stdout: true, stderr: true, ...query },
    patience: query.follow ? Infinity : 0,
  });
  return (await outputOf(stream, Config.Tty === true)).all;
}
