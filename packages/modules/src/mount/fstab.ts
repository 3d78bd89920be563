import { type Host, withoutEndSlash } from '@muster/host';
import { type Observer, textList } from '@muster/runtime';
import { type Schema, t } from '@muster/values';

export interface FstabEntry {
  readonly device: string;
  readonly name: string;
  readonly fstype: string;
  readonly opts: string;
  readonly dump: string;
  readonly pass_num: string;
}

export const FSTAB_FIELDS = ['device', 'name', 'fstype', 'opts', 'dump', 'pass_num'] as const;
export type FstabField = (typeof FSTAB_FIELDS)[number];

/** The kernel's tables and fstab write white space in octal. */
export function unescaped(field: string): string {
  return field.replace(/\\([0-7]{3})/g, (_, digits: string) => String.fromCharCode(Number.parseInt(digits, 8)));
}

function escaped(field: string): string {
  return field.replace(/[ \t\n\r\\]/g, (character) => `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`);
}

function entryOf(line: string): FstabEntry | undefined {
  const [device, name, fstype, opts = 'defaults', dump = '0', pass_num = '0'] = line.trim().split(/\s+/).map(unescaped);
  return device && !device.startsWith('#') && name && fstype
    ? { device, name: withoutEndSlash(name), fstype, opts, dump, pass_num }
    : undefined;
}

function lineOf({ device, name, fstype, opts, dump, pass_num }: FstabEntry): string {
  return `${escaped(device)}\t\t${[name, fstype, opts].map(escaped).join('\t')}\t${dump} ${pass_num}`;
}

/** An empty field would shift the others, and so spoil the line. */
export const fstabField: Schema<string> = t.text.refined('text that is not empty', (text) => text.trim() || undefined);

export const mountOptions: Schema<string[]> = textList
  .refined('a list of options', (options) => (options.some(Boolean) ? options.filter(Boolean) : ['defaults']))
  .default(['defaults']);

export const matchOn: Schema<FstabField[]> = textList
  .refined(`auto, or some of ${FSTAB_FIELDS.join(', ')}`, (names) =>
    names[0] === 'auto' ? [] : t.list(t.oneOf(FSTAB_FIELDS)).read(names),
  )
  .defaultIfEmpty([])
  .about('The fields by which its line in fstab is found.');

export function fstabEntries({ host }: Observer, file: string): FstabEntry[] {
  return host.readLines(file).flatMap((line) => entryOf(line) ?? []);
}

export interface FstabEdit {
  readonly kind: 'new' | 'update';
  readonly old: FstabEntry | undefined;
  save(host: Host): Promise<void>;
}

/** Nothing if the file has the entry. Without `fields`, an entry is known by its mount point, and swap by its device. */
export function fstabEdit(
  runtime: Observer,
  file: string,
  wanted: FstabEntry,
  fields: readonly FstabField[] = [],
): FstabEdit | undefined {
  const keys = fields.length > 0 ? fields : ([wanted.fstype === 'swap' ? 'device' : 'name'] as const);
  const lines = runtime.host.readLines(file);
  const position = lines.findIndex((line) => keys.every((key) => entryOf(line)?.[key] === wanted[key]));
  const old = entryOf(lines[position] ?? '');
  const sorted = (entry: FstabEntry): string => lineOf({ ...entry, opts: entry.opts.split(',').sort().join(',') });
  if (old && sorted(old) === sorted(wanted)) return undefined;
  return {
    kind: old ? 'update' : 'new',
    old,
    save: (host) => host.writeLines(file, old ? lines.with(position, lineOf(wanted)) : [...lines, lineOf(wanted)]),
  };
}

/** What removes the entries for a mount point. Nothing if there are none. */
export function fstabRemoval(
  runtime: Observer,
  file: string,
  name: string,
  device: string | undefined,
): ((host: Host) => Promise<void>) | undefined {
  const lines = runtime.host.readLines(file);
  const kept = lines.filter(
    (line) => entryOf(line)?.name !== name || (device !== undefined && entryOf(line)?.device !== device),
  );
  return kept.length < lines.length ? (host) => host.writeLines(file, kept) : undefined;
}
