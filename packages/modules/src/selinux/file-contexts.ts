import { oneWord } from '@muster/host';
import { blankable, type Observer } from '@muster/runtime';
import { type Schema, t } from '@muster/values';
import { parseLabel } from '../file/index.ts';
import { givenOptions, listed } from './semanage.ts';

/** semanage takes the letter, and lists the words. */
export const FILE_TYPES = {
  a: 'all files',
  f: 'regular file',
  d: 'directory',
  c: 'character device',
  b: 'block device',
  s: 'socket',
  l: 'symbolic link',
  p: 'named pipe',
} as const;

export type FileType = keyof typeof FILE_TYPES;

/** The parts of a label, by the names that Salt gives them. */
export type Context = { readonly [Part in `sel_${'user' | 'role' | 'type' | 'level'}`]?: string | undefined };

export type FileRule = Context & { readonly filespec: string; readonly filetype: string };

export interface RuleKey {
  readonly name: string;
  readonly filetype: FileType | undefined;
}

export const fileType: Schema<FileType> = t.text
  .refined('one of a, f, d, c, b, s, l and p', (letter) =>
    Object.hasOwn(FILE_TYPES, letter) ? (letter as FileType) : undefined,
  )
  .about('The kind of file: a is all, f a regular file, d a directory.');

export const fileSpec: Schema<string> = t.text.refined('a pattern of paths without spaces', (spec) =>
  /^[^\s\0]+$/.test(spec) ? spec : undefined,
);

export const contextParams = {
  sel_type: blankable(oneWord),
  sel_user: blankable(oneWord),
  sel_level: blankable(oneWord).about('The MLS range.'),
};

export function contextOf(label: string): Context {
  // A rule can say that files are to be left alone.
  if (label === '<<None>>') return { sel_type: '<<none>>' };
  if (!label.includes(':')) return {};
  const { user, role, type, range } = parseLabel(label);
  return { sel_user: user, sel_role: role, sel_type: type, sel_level: range };
}

const PARTS = ['sel_user', 'sel_role', 'sel_type', 'sel_level'] as const;

/** The parts that `wanted` names and `held` has otherwise. */
export function differingParts(held: Context, wanted: Context): (keyof Context)[] {
  return PARTS.filter((part) => wanted[part] !== undefined && wanted[part] !== held[part]);
}

export const someParts = (context: Context, parts: readonly (keyof Context)[]): Context =>
  Object.fromEntries(parts.map((part) => [part, context[part]]));

/** The rules in force for exactly this pattern. With `--locallist`, only those made on this machine. */
export async function fileRules(runtime: Observer, key: RuleKey, ...options: string[]): Promise<FileRule[]> {
  const rows = await listed(
    runtime,
    ['fcontext', '--list', '--noheading', ...options],
    /^(\S+) +(\w[\w ]*?) +(\S+) *$/gm,
  );
  return rows
    .filter(([spec, kind]) => spec === key.name && (!key.filetype || kind === FILE_TYPES[key.filetype]))
    .map(([filespec = '', filetype = '', label = '']) => ({ filespec, filetype, ...contextOf(label) }));
}

export function editingFileRule(
  action: 'add' | 'modify' | 'delete',
  { name, filetype }: RuleKey,
  { sel_type, sel_user, sel_level }: Context = {},
): string[] {
  const options = givenOptions({ ftype: filetype, type: sel_type, seuser: sel_user, range: sel_level });
  return ['semanage', 'fcontext', `--${action}`, ...options, '--', name];
}
