import { closeSync, fstatSync, openSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { createFolders } from './folders.ts';

/** A log file that follows rotation, and reports its faults instead of throwing them. */
export class LogFile {
  private descriptor: number | undefined;
  private isFailing = false;

  /** `onFault` is called once for each spell of failures. */
  constructor(
    private readonly path: string,
    private readonly onFault: (error: unknown) => void,
  ) {
    try {
      // At once, because a daemon may be about to give up root.
      this.open();
    } catch {
      // The first write tries again and reports it.
    }
  }

  write(line: string): void {
    this.attempt(() => writeFileSync(this.current(), line));
  }

  /** Lets go of a rotated file now, and not only at the next line. If that fails, the open file stays in use. */
  reopen(): void {
    this.attempt(() => this.current());
  }

  private attempt(work: () => void): void {
    try {
      work();
      this.isFailing = false;
    } catch (error) {
      if (!this.isFailing) this.onFault(error);
      this.isFailing = true;
    }
  }

  private open(): number {
    createFolders(dirname(this.path));
    const opened = openSync(this.path, 'a', 0o600);
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = opened;
    return opened;
  }

  private current(): number {
    if (this.descriptor === undefined) return this.open();
    try {
      const isRotated = statSync(this.path, { throwIfNoEntry: false })?.ino !== fstatSync(this.descriptor).ino;
      return isRotated ? this.open() : this.descriptor;
    } catch {
      // After giving up root the folder may be out of reach, while the open file still works.
      return this.descriptor;
    }
  }
}
