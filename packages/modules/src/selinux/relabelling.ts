import { type Context, contextOf, differingParts, someParts } from './file-contexts.ts';

/** Without `isForced`, restorecon looks only at types, and leaves those that the policy lets people choose. */
export function restorecon(
  path: string,
  { recursive, isForced, isPreview }: { recursive: boolean; isForced: boolean; isPreview: boolean },
): string[] {
  const flags = `-v${isPreview ? 'n' : ''}${isForced ? 'F' : ''}${recursive ? 'R' : ''}`;
  return ['restorecon', flags, '--', path];
}

/** The last form is that of policycoreutils before 2.6. */
const REPORT = /^(?:Would relabel|Relabeled) (.+) from (\S+) to (\S+)$|^restorecon reset (.+) context (\S*)->(\S+)$/gm;

/** By path, the parts of its label that restorecon says it changes. */
export function relabelled(report: string): Record<string, { old: Context; new: Context }> {
  return Object.fromEntries(
    Array.from(report.matchAll(REPORT), (match) => {
      const [path = '', from = '', to = ''] = match.slice(match[1] === undefined ? 4 : 1);
      const [before, after] = [contextOf(from), contextOf(to)];
      const parts = differingParts(before, after);
      return [path, { old: someParts(before, parts), new: someParts(after, parts) }];
    }),
  );
}
