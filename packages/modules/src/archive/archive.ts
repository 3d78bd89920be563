import { ExecutionError } from '@muster/host';
import type { MinionRuntime } from '@muster/runtime';
import { type Schema, t } from '@muster/values';

export type Format = 'tar' | 'zip';

export const archiveFormat: Schema<Format> = t.text.refined('tar or zip', (text) =>
  (['tar', 'zip'] as const).find((format) => format === text.toLowerCase()),
);

export interface Member {
  /** As the archive spells it. A directory's ends in a slash. */
  readonly name: string;
  readonly kind: 'directory' | 'file' | 'link';
}

/** One archive on this machine, with the options that say what to take from it. */
export interface Archive {
  members(): Promise<Member[]>;
  /** Into an empty folder that no one else can reach. */
  unpack(folder: string, runtime: MinionRuntime): Promise<void>;
}

export function formatOf(source: string): Format | undefined {
  const name = source.replace(/[?#].*/, '').toLowerCase();
  if (/\.(tar(\.(gz|bz2|xz|zst|lzma|lz|z))?|tgz|tbz2?|txz|tlz|tzst)$/.test(name)) return 'tar';
  return /\.(zip|jar|war|whl)$/.test(name) ? 'zip' : undefined;
}

/** The parts of a member's path. As tar and unzip do, it drops a leading slash and refuses `..`. */
export function partsOf(name: string): string[] {
  const parts = name.split('/').filter((part) => part !== '');
  if (parts.includes('..')) {
    throw new ExecutionError(`the archive has the member ${name}, which would be outside the target`);
  }
  return parts;
}

/** The members as they are after `--strip-components`. */
export function stripped(members: readonly Member[], levels: number): Member[] {
  return members.flatMap(({ name, kind }) => {
    const rest = partsOf(name).slice(levels).join('/');
    return rest === '' ? [] : [{ name: kind === 'directory' ? `${rest}/` : rest, kind }];
  });
}

/** What the members make directly in the target. */
export function topLevelOf(members: readonly Member[]): Member[] {
  const tops = new Map<string, Member>();
  for (const member of members) {
    const [first, second] = partsOf(member.name);
    if (first === undefined) continue;
    tops.set(
      first,
      second === undefined && member.kind !== 'directory' ? member : { name: `${first}/`, kind: 'directory' },
    );
  }
  return [...tops.values()];
}
