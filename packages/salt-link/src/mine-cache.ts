import { createHash } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { MineEntry } from '@muster/protocol';
import { t } from '@muster/values';
import { unpack } from './codec.ts';
import { entryOf } from './requests/mine.ts';

/** One minion's file in the cache of a Salt master. */
export interface SaltMine {
  readonly id: string;
  readonly path: string;
  readonly digest: string;
  /** Throws if the file is damaged. */
  entries(): MineEntry[];
}

/** 3006 and 3008 keep it in different places. A master that has been upgraded has both, and the later one counts. */
export function readSaltMine(cacheDir: string, id: string): SaltMine | undefined {
  const [latest] = [join(cacheDir, 'mine', `${id}.p`), join(cacheDir, 'minions', id, 'mine.p')]
    .flatMap((path) => {
      const stats = statSync(path, { throwIfNoEntry: false });
      return stats?.isFile() ? [{ path, changedAt: stats.mtimeMs }] : [];
    })
    .sort((a, b) => b.changedAt - a.changedAt);
  if (!latest) return undefined;
  const bytes = readFileSync(latest.path);
  return {
    id,
    path: latest.path,
    digest: createHash('sha256').update(bytes).digest('hex'),
    entries: () => [...t.dict.read(unpack(bytes))].map(entryOf),
  };
}
