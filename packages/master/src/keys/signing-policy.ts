import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Logger, MasterConfig } from '@muster/config';
import { readFileIfPresent } from '@muster/protocol';
import { type Dict, globMatch, isDict, isList, messageOf, pythonRegex, str, type Value } from '@muster/values';

export interface Decision {
  readonly state: 'accepted' | 'rejected' | 'pending';
  /** The setting that decided, for the audit trail. */
  readonly rule: string;
}

const UNDECIDED: Decision = { state: 'pending', rule: 'sign-in' };

function lineMatches(line: string, id: string): boolean {
  if (line === id || globMatch(line, id)) return true;
  try {
    return pythonRegex(`\\A(?:${line})\\Z`).test(id);
  } catch {
    // Most globs are not regular expressions.
    return false;
  }
}

function entriesOf(path: string): string[] {
  const lines = (readFileIfPresent(path) ?? '').split('\n').map((line) => line.trim());
  return lines.filter((line) => line !== '' && !line.startsWith('#'));
}

function isListed(path: string, id: string): boolean {
  return entriesOf(path).some((line) => lineMatches(line, id));
}

/** None is what a minion shows for a grain that it lacks. */
function isScalar(value: Value | undefined): value is Value {
  return value !== undefined && value !== null && !isDict(value) && !isList(value);
}

/** File names are taken from a listing of the folder, so that a grain's name from an unknown minion never becomes a path. */
function fileListingGrain(folder: string | undefined, grains: Dict | undefined): string | undefined {
  if (!folder || !grains?.size || !existsSync(folder)) return undefined;
  const name = readdirSync(folder).find((each) => {
    const value = grains.get(each);
    return isScalar(value) && entriesOf(join(folder, each)).includes(str(value));
  });
  return name && join(folder, name);
}

function assertOnlyTrustedWriters(path: string, { permissive_pki_access }: MasterConfig): void {
  const forbidden = permissive_pki_access ? 0o002 : 0o022;
  if (statSync(path).mode & forbidden) throw new Error(`${path} is writable by others, so it accepts nobody`);
}

/** What becomes of a new or pending key. The files are read each time, so that an edit counts at once. */
export function decideOnKey(id: string, grains: Dict | undefined, config: MasterConfig, log: Logger): Decision {
  const { autoreject_file, autosign_file, autosign_grains_dir, auto_accept } = config;
  try {
    if (autoreject_file && isListed(autoreject_file, id)) return { state: 'rejected', rule: 'autoreject_file' };
    if (auto_accept) return { state: 'accepted', rule: 'auto_accept' };
    const listing =
      autosign_file && isListed(autosign_file, id) ? autosign_file : fileListingGrain(autosign_grains_dir, grains);
    if (!listing) return UNDECIDED;
    assertOnlyTrustedWriters(listing, config);
    return { state: 'accepted', rule: listing === autosign_file ? 'autosign_file' : 'autosign_grains_dir' };
  } catch (error) {
    log.warn({ minion: id }, `The key stays pending: ${messageOf(error)}`);
    return UNDECIDED;
  }
}
