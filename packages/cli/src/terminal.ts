import { readSync, writeSync } from 'node:fs';
import { codeOf } from '@muster/values';
import { printable } from './output/text.ts';

export const STDIN = 0;
export const STDOUT = 1;
export const STDERR = 2;

const RETRY_MS = 5;

/** Another process may have made a shared descriptor non-blocking. */
function whenReady(transfer: () => number): number {
  for (;;) {
    try {
      return transfer();
    } catch (error) {
      if (codeOf(error) !== 'EAGAIN' && codeOf(error) !== 'EINTR') throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_MS);
    }
  }
}

/**
 * Writes everything before it returns, so exiting loses nothing and a slow reader holds no memory here.
 * Gives false once the reader has gone.
 */
export function write(descriptor: number, text: string): boolean {
  const bytes = Buffer.from(text);
  try {
    for (let sent = 0; sent < bytes.length; ) sent += whenReady(() => writeSync(descriptor, bytes, sent));
    return true;
  } catch (error) {
    if (codeOf(error) === 'EPIPE' || codeOf(error) === 'ECONNRESET') return false;
    throw error;
  }
}

export function say(line: string): boolean {
  return write(STDOUT, `${line}\n`);
}

export function warn(line: string): void {
  write(STDERR, `${printable(line)}\n`);
}

/** Takes no more than one line from standard input. Gives `undefined` at its end. */
export function readLine(): string | undefined {
  const line: number[] = [];
  const byte = Buffer.alloc(1);
  while (whenReady(() => readSync(STDIN, byte)) === 1) {
    if (byte.toString('latin1') === '\n') return Buffer.from(line).toString();
    line.push(byte.readUInt8());
  }
  return line.length > 0 ? Buffer.from(line).toString() : undefined;
}
