import { decodeText, ExecutionError, runQuery, runTool, when } from '@muster/host';
import type { MinionRuntime, Observer } from '@muster/runtime';
import { type Schema, t } from '@muster/values';

const KINDS = ['user', 'group', 'mask', 'other'] as const;

export interface EntryType {
  readonly kind: (typeof KINDS)[number];
  /** A default entry is one that a folder hands to what is made in it. */
  readonly isDefault: boolean;
}

export interface Entry extends EntryType {
  /** Empty for the file's owner and group, the mask and others. */
  readonly name: string;
  /** Such as `rw-`. */
  readonly perms: string;
  /** What the mask leaves of them. */
  readonly effective: string;
}

export interface AccessList {
  readonly path: string;
  /** getfacl's heading: file, owner, group and flags. */
  readonly heading: Record<string, string>;
  readonly entries: Entry[];
}

export const entryType: Schema<EntryType & { readonly text: string }> = t.text.refined(
  'user, group, mask or other, with default: before it for a default entry',
  (text) => {
    const [, prefix, word = ''] = /^(d(?:efault)?:)?(\w+)$/.exec(text) ?? [];
    const kind = KINDS.find((each) => each === word || each[0] === word);
    return kind && { kind, isDefault: prefix !== undefined, text };
  },
);

/** A comma or colon would start another entry. */
export const entryName: Schema<string> = t.text.refined('the name or id of a user or group', (text) =>
  /[,:\n]/.test(text) ? undefined : text,
);

export const permissions: Schema<string> = t.text.refined('some of r, w, x and X, or an octal digit', (text) => {
  if (/^[0-7]$/.test(text)) return [...'rwx'].filter((_, place) => Number(text) & (4 >> place)).join('');
  return /^[rwxX-]*$/.test(text) ? text : undefined;
});

/** getfacl doubles a backslash, and writes line ends and the blanks in account names in octal. */
function unquoted(text: string): string {
  return text.replace(/\\(\\|[0-7]{3})/g, (_, code: string) =>
    code === '\\' ? code : String.fromCharCode(Number.parseInt(code, 8)),
  );
}

export function parseLists(output: string): AccessList[] {
  const lists: AccessList[] = [];
  for (const line of output.split('\n').filter(Boolean)) {
    const [, key, value = ''] = /^# (\w+): (.*)$/s.exec(line) ?? [];
    if (key === 'file') lists.push({ path: unquoted(value), heading: {}, entries: [] });
    const list = lists.at(-1);
    const [, prefix, word, name = '', perms = '', effective = perms] =
      /^(default:)?(\w+):([^:]*):([rwx-]{3})(?:\t+#effective:([rwx-]{3}))?$/.exec(line) ?? [];
    const kind = KINDS.find((each) => each === word);
    if (list && key) list.heading[key] = unquoted(value);
    else if (list && kind)
      list.entries.push({ kind, isDefault: prefix !== undefined, name: unquoted(name), perms, effective });
    else throw new ExecutionError(`getfacl printed a line that cannot be read: ${line}`);
  }
  return lists;
}

function operands(paths: readonly string[]): string[] {
  if (paths.length === 0) throw new ExecutionError('name at least one file or folder');
  // Both tools read a lone dash as their input.
  return ['--', ...paths.map((path) => (path === '-' ? './-' : path))];
}

export async function readLists(
  runtime: Observer,
  paths: readonly string[],
  { recursive = false, numeric = false },
): Promise<AccessList[]> {
  const options = ['--absolute-names', ...when(numeric, '--numeric'), ...when(recursive, '--recursive')];
  const lists = parseLists(
    await runQuery(runtime, ['getfacl', ...options, ...operands(paths)], { decode: decodeText }),
  );
  if (lists.length === 0) throw new ExecutionError(`getfacl printed nothing for ${paths.join(', ')}`);
  return lists;
}

/** An entry as setfacl takes it. Without `perms`, it is one to remove. */
export function entryText({ kind, isDefault }: EntryType, name: string, perms?: string): string {
  const quoted = name.replace(/\\/g, '\\\\').replaceAll(' ', '\\040');
  const letters = perms === undefined ? [] : [[...new Set(perms.replaceAll('-', ''))].join('') || '-'];
  return [...when(isDefault, 'default'), kind, quoted, ...letters].join(':');
}

export async function setfacl(
  runtime: MinionRuntime,
  options: readonly string[],
  paths: readonly string[],
  recursive: boolean,
): Promise<void> {
  await runTool(runtime, ['setfacl', ...when(recursive, '--recursive'), ...options, ...operands(paths)]);
}
