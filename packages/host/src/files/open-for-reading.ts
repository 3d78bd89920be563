// Domains may not import `open`, since it can write.

import { constants, openSync } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';

/** A descriptor of a file or folder that cannot be written through. A link is refused, and a pipe is not waited for. */
export function openWithoutFollowing(path: string, kind: 'folder' | 'any' = 'any'): number {
  const { O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK, O_RDONLY } = constants;
  return openSync(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | (kind === 'folder' ? O_DIRECTORY : 0));
}

export const openToRead = (path: string): number => openSync(path, 'r');
export const handleToRead = (path: string): Promise<FileHandle> => open(path, 'r');
