import type { BorrowedKind } from '@muster/runtime';
import { whereaboutsOf } from './known-modules.ts';

/**
 * These work on Salt's own daemons, engine, keys and caches, none of which Muster uses. They would report success for
 * a change that has no effect, or answer from files that are stale.
 */
const ABOUT_SALT_ITSELF: Readonly<Partial<Record<BorrowedKind, string>>> = {
  modules: 'beacons cp event key mine minion pillar publish saltcheck saltutil schedule state sys',
  states: 'beacon event module salt saltutil schedule',
  runners: 'auth batch cache cluster event fileserver git_pillar jobs manage mine pillar pki reactor saltutil state',
  returners: 'local_cache multi_returner salt_cache',
};

export function mayBorrow(kind: BorrowedKind, name: string): boolean {
  return !ABOUT_SALT_ITSELF[kind]?.split(' ').includes(name.replace(/\..*/s, ''));
}

/** For a name that Muster lacks, where `salt_python` is not set. Nothing if Salt has no module of that name either. */
export function howToBorrow(kind: BorrowedKind, name: string): string | undefined {
  const { release, extension } = whereaboutsOf(name);
  if (!mayBorrow(kind, name) || !(release || extension)) return undefined;
  const withExtension = extension && `Salt with the extension ${extension}`;
  const needed = release === '3008' ? 'Salt' : [release && 'Salt 3006', withExtension].filter(Boolean).join(', or ');
  return `To borrow what Salt has of ${name.replace(/\..*/s, '')}, set salt_python to a Python that has ${needed}.`;
}

/** The same where it is set, and that Salt lacks the whole module. */
export function whatToInstall(name: string): string | undefined {
  const { release, extension } = whereaboutsOf(name);
  if (extension) return `Install the extension ${extension} there.`;
  return release === '3006' ? 'Salt 3006 has a module of that name.' : undefined;
}
