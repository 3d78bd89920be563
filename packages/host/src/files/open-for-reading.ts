import { constants, openSync } from 'node:fs';

/** A descriptor of a file or folder that cannot be written through. A link is refused, and a pipe is not waited for. */
export function openForReading(path: string, kind: 'folder' | 'any' = 'any'): number {
  const { O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK, O_RDONLY } = constants;
  return openSync(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | (kind === 'folder' ? O_DIRECTORY : 0));
}
