import { closeSync, openSync, utimesSync } from 'node:fs';
import { lookThrough } from './paths.ts';

/** Times are in seconds since 1970. One that is left out is now. */
export function touch(path: string, atime?: number, mtime?: number): void {
  if (!lookThrough(path)) closeSync(openSync(path, 'a'));
  const now = Date.now() / 1000;
  utimesSync(path, atime ?? now, mtime ?? now);
}
