import { spawn } from 'node:child_process';
import type { Readable } from 'node:stream';
import { SYSTEM_PATH } from './which.ts';

export const DEFAULT_OUTPUT_LIMIT = 32 * 1024 * 1024;

/** How long a command's leftovers, such as the `tee` of a redirection, may take to pass its output on. */
export const LINGER_MS = 1000;

/** Collects one output stream of a command, up to a limit. */
export class Capture {
  truncated = false;
  private readonly ended: Promise<void>;
  private readonly chunks: Buffer[] = [];

  constructor(
    private readonly stream: Readable | null,
    limit: number,
    onKept?: (chunk: Buffer) => void,
  ) {
    let room = limit;
    stream?.on('data', (chunk: Buffer) => {
      if (chunk.length > room) this.truncated = true;
      if (room === 0) return;
      const kept = chunk.subarray(0, room);
      room -= kept.length;
      this.chunks.push(kept);
      onKept?.(kept);
    });
    this.ended = new Promise((resolve) => (stream ? stream.on('error', () => {}).on('close', resolve) : resolve()));
  }

  /** Call when the command has ended. Waits for the end of its output, but not for a daemon that keeps that open. */
  async finish(): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    // After a stall timers fire before pipes are read, so the loop gets one more turn.
    const overdue = new Promise((resolve) => {
      timer = setTimeout(() => setImmediate(resolve), LINGER_MS);
    });
    await Promise.race([this.ended, overdue]);
    clearTimeout(timer);
  }

  /** A daemon would die of SIGPIPE at its next write, so a `cat` reads on for as long as it holds the pipe. */
  close(): void {
    if (this.stream?.readable) {
      spawn('cat', [], {
        cwd: '/',
        env: { PATH: SYSTEM_PATH },
        detached: true,
        stdio: [this.stream, 'ignore', 'ignore'],
      })
        .on('error', () => {})
        .unref();
    }
    this.stream?.destroy();
  }

  bytes(): Buffer {
    return Buffer.concat(this.chunks);
  }
}
