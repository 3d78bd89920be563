import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { minionPaths } from '@muster/config';
import { makeFolders, replaceFile } from '@muster/host';
import { makePrivateFolder } from '@muster/protocol';
import { dumpJson, type Plain, parseJson, type Schema, toValue } from '@muster/values';
import type { Observer } from '../context.ts';

function pathFor({ config }: Observer, key: readonly string[]): string {
  return join(minionPaths(config).cacheDir, 'archives', createHash('sha256').update(key.join('\0')).digest('hex'));
}

/** What an earlier run noted in the cache. A note that is missing or damaged only costs that work again. */
export function recalledOfArchive<T>(runtime: Observer, key: readonly string[], schema: Schema<T>): T | undefined {
  try {
    return schema.read(parseJson(readFileSync(pathFor(runtime, key), 'utf8')));
  } catch {
    return undefined;
  }
}

export async function recordOfArchive(runtime: Observer, key: readonly string[], note: Plain): Promise<void> {
  const path = pathFor(runtime, key);
  makePrivateFolder(minionPaths(runtime.config).cacheDir);
  makeFolders(dirname(path));
  await replaceFile(path, dumpJson(toValue(note)));
}
