import type { MineEntry } from '@muster/protocol';
import type { SaltMine } from '@muster/salt-link';
import { messageOf } from '@muster/values';
import type { EventBus } from './events/bus.ts';
import { fitsInMine, MAX_ENTRIES_PER_MINION } from './mine.ts';
import type { Store, Write } from './store/store.ts';

const MINIONS_PER_COMMIT = 200;

export interface ImportedMine {
  entries: number;
  minions: number;
  /** Those whose file is as it was at an earlier import. */
  unchanged: number;
  /** A line for each file or entry that could not be taken. */
  readonly problems: string[];
}

/** Holds the digest of the file that the minion's entries were last imported from. */
const importMark = (id: string): string => `mine imported ${id}`;

/**
 * Can be repeated. A file is taken once, so what has been changed or withdrawn here stays so. If it changes after that,
 * Salt's master has run again, and its entries replace ours. Ids that are `isNew` have no history here.
 */
export async function importMines(
  store: Store,
  bus: EventBus,
  mines: readonly SaltMine[],
  isNew: ReadonlySet<string>,
): Promise<ImportedMine> {
  const outcome: ImportedMine = { entries: 0, minions: 0, unchanged: 0, problems: [] };
  async function importOne({ id, path, digest, entries: read }: SaltMine): Promise<void> {
    const earlier = isNew.has(id) ? undefined : await store.mark(importMark(id));
    if (earlier === digest) {
      outcome.unchanged++;
      return;
    }
    const [problems, taken]: [string[], MineEntry[]] = [[], []];
    const names = new Set(await store.mineNames(id));
    try {
      for (const entry of read().filter(({ name }) => earlier !== undefined || !names.has(name))) {
        if (!fitsInMine(bus, entry)) problems.push(`${entry.name} in ${path} is over max_event_size`);
        else if (!names.has(entry.name) && names.size >= MAX_ENTRIES_PER_MINION)
          problems.push(
            `${entry.name} in ${path} is past the ${MAX_ENTRIES_PER_MINION} entries that a minion may have`,
          );
        else {
          names.add(entry.name);
          taken.push(entry);
        }
      }
    } catch (error) {
      problems.push(`${path} cannot be read: ${messageOf(error)}`);
    }
    const writes = taken.map((entry): Write => ({ op: 'mine', id, entry }));
    // Without the mark, the next import tries again for what is missing.
    if (problems.length === 0) writes.push({ op: 'mark', name: importMark(id), value: digest });
    await store.write(writes);
    outcome.entries += taken.length;
    outcome.minions += Math.sign(taken.length);
    outcome.problems.push(...problems);
  }
  for (let start = 0; start < mines.length; start += MINIONS_PER_COMMIT) {
    await Promise.all(mines.slice(start, start + MINIONS_PER_COMMIT).map(importOne));
  }
  return outcome;
}
