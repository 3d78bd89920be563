import { ExecutionError } from '@muster/host';
import { type Observer, readSource } from '@muster/runtime';
import { asBytes, asText } from './key-file.ts';
import { KEY_DATA, KEY_TYPE, keyData, keyType } from './keys.ts';

export interface AuthorizedKey {
  readonly options: readonly string[];
  readonly enc: string;
  readonly key: string;
  readonly comment: string;
}

export interface KeyDetails {
  readonly enc: string;
  readonly comment: string;
  readonly options: readonly string[] | undefined;
}

/** As for sshd, a backslash escapes only a quote. */
const QUOTED = String.raw`"(?:\\"|\\(?!")|[^"\\])*"`;

export function splitOptions(text: string): string[] {
  return text.match(new RegExp(`(?:${QUOTED}|[^,"])+`, 'g')) ?? [];
}

export function parseKeyLine(line: string): AuthorizedKey | undefined {
  const pattern = `^(?!#)(?:((?:${QUOTED}|[^ \\t"])+)[ \\t]+)??(${KEY_TYPE})[ \\t]+(${KEY_DATA})(?:\\s+(.*))?$`;
  const [, options = '', enc = '', key, comment = ''] = new RegExp(pattern, 's').exec(line.trim()) ?? [];
  return key === undefined ? undefined : { options: splitOptions(options), enc, key, comment };
}

export function keysIn(lines: readonly string[]): AuthorizedKey[] {
  return lines.flatMap((line) => parseKeyLine(asText(line)) ?? []);
}

function formatKey({ options, enc, key, comment }: AuthorizedKey): string {
  return [options.join(','), enc, key, comment].filter(Boolean).join(' ');
}

/** An option or a comment must not turn into another key, or spoil this one. */
function checked(key: AuthorizedKey): AuthorizedKey {
  const line = formatKey(key);
  const parsed = /[\n\r\0]/.test(line) ? undefined : parseKeyLine(line);
  if (parsed?.key !== key.key)
    throw new ExecutionError('the options and the comment do not make one line with the key');
  return parsed;
}

/** `text` is a whole line, or a bare key with an optional comment. What it holds ranks above the details. */
export function keyFrom(text: string, { enc, comment, options = [] }: KeyDetails): AuthorizedKey {
  const whole = parseKeyLine(text);
  if (whole) {
    return checked({
      ...whole,
      comment: whole.comment || comment,
      options: whole.options.length > 0 ? whole.options : options,
    });
  }
  const [, key = '', trailing] = /^(\S*)(?:\s+(.*))?$/s.exec(text.trim()) ?? [];
  return checked({ options, enc: keyType(enc), key: keyData(key), comment: trailing ?? comment });
}

/** The keys in a file, with `options` in place of their own if there are any. Nothing if there is no such file. */
export async function keysFromSource(
  runtime: Observer,
  source: string,
  saltenv: string | undefined,
  options?: readonly string[],
): Promise<AuthorizedKey[] | undefined> {
  const text = (await readSource(runtime, source, saltenv))?.toString('latin1');
  if (text === undefined) return undefined;
  const keys = keysIn(text.split('\n'));
  if (keys.length === 0) throw new ExecutionError(`${source} holds no SSH keys`);
  return options?.length ? keys.map((key) => checked({ ...key, options })) : keys;
}

export type KeyOutcome = 'New' | 'Updated' | 'Removed';

export interface KeyEdit {
  readonly lines: readonly string[];
  /** By key, for those that change. */
  readonly outcomes: ReadonlyMap<string, KeyOutcome>;
}

/** Puts each wanted key in the place of its first line, or at the end. Other lines stay, unless `isUnwanted`. */
export function editKeys(
  current: readonly string[],
  wanted: readonly AuthorizedKey[],
  isUnwanted: (key: string) => boolean = () => false,
): KeyEdit {
  const byKey = new Map(wanted.map((key) => [key.key, key]));
  const placed = new Set<string>();
  const outcomes = new Map<string, KeyOutcome>();
  const lines = current.flatMap((line) => {
    const found = parseKeyLine(asText(line));
    const replacement = found && byKey.get(found.key);
    if (!found || (!replacement && !isUnwanted(found.key))) return line;
    // A second line for a key would let it in with other options.
    if (!replacement || placed.has(found.key)) {
      outcomes.set(found.key, replacement ? 'Updated' : 'Removed');
      return [];
    }
    placed.add(found.key);
    if (formatKey(found) === formatKey(replacement)) return line;
    outcomes.set(found.key, 'Updated');
    return asBytes(formatKey(replacement));
  });
  for (const key of byKey.values()) {
    if (placed.has(key.key)) continue;
    lines.push(asBytes(formatKey(key)));
    outcomes.set(key.key, 'New');
  }
  return { lines, outcomes };
}
