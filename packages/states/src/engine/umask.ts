import { str } from '@muster/values';
import type { Chunk } from '../compiler/chunks.ts';
import { CompileError } from '../compiler/errors.ts';

/** Throws if the state's `umask` is not one. */
export function umaskOf({ args }: Chunk): number | undefined {
  const mask = args.get('umask') ?? null;
  if (mask === null) return undefined;
  // YAML has already read 077 as 77, so the digits count.
  if (/^0*[0-7]{1,3}$/.test(str(mask))) return Number.parseInt(str(mask), 8);
  throw new CompileError([`Invalid umask: ${str(mask)}`]);
}

export async function underUmask<T>(
  mask: number | undefined,
  setUmask: (mask: number) => number,
  work: () => Promise<T>,
): Promise<T> {
  if (mask === undefined) return work();
  const before = setUmask(mask);
  try {
    return await work();
  } finally {
    setUmask(before);
  }
}
