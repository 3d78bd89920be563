import { type FSWatcher, lstatSync, readdirSync, type Stats, watch } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { flag, oneOrMore, type Poll, type Signal, searches } from '@muster/runtime';
import { type Dict, globMatch, isDict, str, t, type Value } from '@muster/values';

/** Node tells less than the kernel does. What it saw is reported under the first of these that the mask asks for. */
const NAMES = {
  appeared: ['create', 'moved_to'],
  vanished: ['delete', 'delete_self', 'moved_from', 'move_self'],
  written: ['modify', 'close_write'],
  described: ['attrib'],
};
const MOST_WAITING = 10_000;

function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}

function isExcluded(path: string, exclusions: readonly Value[]): boolean {
  return exclusions.some((exclusion) => {
    if (isDict(exclusion)) return [...exclusion.keys()].some((pattern) => searches(str(pattern), path));
    return str(exclusion).includes('*') ? globMatch(str(exclusion), path) : path.startsWith(str(exclusion));
  });
}

/** A file is watched through its folder, so that replacing it does not end the watch. */
class Watched {
  readonly #watchers = new Map<string, FSWatcher>();
  readonly #known = new Map<string, Stats>();
  readonly #options;

  constructor(
    private readonly root: string,
    given: Value,
    private readonly report: (signal: Signal) => void,
  ) {
    const mask = oneOrMore.refined(`some of ${Object.values(NAMES).flat().join(', ')}`, (names) =>
      names.some((name) => Object.values(NAMES).flat().includes(name)) ? names : undefined,
    );
    const schema = t.record({
      mask: mask.default(['create', 'delete', 'modify']),
      recurse: flag.default(false),
      auto_add: flag.default(false),
      exclude: t.list(t.any).default([]),
    });
    this.#options = schema.readAt(root, given ?? new Map());
  }

  /** What did not exist at the last poll may exist now. */
  ensure(): void {
    const parent = dirname(this.root);
    if (this.#watchers.has(parent) || !statOf(parent)) return;
    this.#watch(parent, (name) => name === basename(this.root));
    this.#enter(this.root, true);
  }

  close(): void {
    for (const folder of this.#watchers.keys()) this.#unwatch(folder);
  }

  #watch(folder: string, isWanted: (name: string) => boolean): void {
    const watcher = watch(folder, (_, name) => {
      if (name && isWanted(name)) this.#look(join(folder, name));
      if (!statOf(folder)) this.#unwatch(folder);
    });
    this.#watchers.set(
      folder,
      watcher.on('error', () => this.#unwatch(folder)),
    );
  }

  #unwatch(folder: string): void {
    this.#watchers.get(folder)?.close();
    this.#watchers.delete(folder);
  }

  #enter(path: string, descends: boolean): void {
    const stats = statOf(path);
    if (!stats || isExcluded(path, this.#options.exclude)) return;
    this.#known.set(path, stats);
    if (!stats.isDirectory() || !descends || this.#watchers.has(path)) return;
    try {
      this.#watch(path, () => true);
      for (const name of readdirSync(path)) this.#enter(join(path, name), this.#options.recurse);
    } catch (error) {
      if (statOf(path)) throw error;
    }
  }

  #look(path: string): void {
    if (isExcluded(path, this.#options.exclude)) return;
    const [before, now] = [this.#known.get(path), statOf(path)];
    if (!now) this.#known.delete(path);
    else if (before) this.#known.set(path, now);
    else this.#enter(path, path === this.root || this.#options.auto_add);
    if (!before && !now) return;
    const isWritten =
      now &&
      !now.isDirectory() &&
      (before ? before.mtimeMs !== now.mtimeMs || before.size !== now.size || before.ino !== now.ino : now.size > 0);
    const isDescribed = before && now && (before.mode !== now.mode || before.uid !== now.uid || before.gid !== now.gid);
    const seen = [
      !before && NAMES.appeared,
      !now && NAMES.vanished,
      isWritten && NAMES.written,
      isDescribed && NAMES.described,
    ];
    for (const names of seen) {
      const name = (names || []).find((each) => this.#options.mask.includes(each));
      if (name)
        this.report({
          tag: this.root,
          data: { path, change: `IN_${name.toUpperCase()}${(now ?? before)?.isDirectory() ? '|IN_ISDIR' : ''}` },
        });
    }
  }
}

export function inotifyBeacon(settings: Dict): Poll {
  const waiting: Signal[] = [];
  let dropped = 0;
  const report = (signal: Signal): void => {
    if (waiting.length < MOST_WAITING) waiting.push(signal);
    else dropped++;
  };
  const watched = [...t.dict.readAt('files', settings.get('files'))].map(
    ([path, given]) => new Watched(str(path).replace(/(?<=.)\/+$/, ''), given, report),
  );
  const poll: Poll = ({ log }) => {
    for (const each of watched) each.ensure();
    if (dropped > 0)
      log.error(`The beacon inotify dropped ${dropped} changes past the ${MOST_WAITING} of one interval`);
    dropped = 0;
    return waiting.splice(0);
  };
  const close = (): void => {
    for (const each of watched) each.close();
  };
  return Object.assign(poll, { close });
}
