import { readFileIfPresent } from './durable-file.ts';

/** How many files and sockets this process may have open. Node has already raised its soft limit to the hard one. */
export function descriptorLimit(): number {
  const limit = /^Max open files\s+(\d+)/m.exec(readFileIfPresent('/proc/self/limits') ?? '')?.[1];
  return limit === undefined ? Number.POSITIVE_INFINITY : Number(limit);
}
