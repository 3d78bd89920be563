import { statSync } from 'node:fs';
import type { Logger, MasterConfig } from '@muster/config';
import { readFileIfPresent } from '@muster/protocol';
import { globMatch, messageOf, pythonRegex } from '@muster/values';

export type Decision = 'accepted' | 'rejected' | 'pending';

function lineMatches(line: string, id: string): boolean {
  if (line === id || globMatch(line, id)) return true;
  try {
    return pythonRegex(`\\A(?:${line})\\Z`).test(id);
  } catch {
    // Most globs are not regular expressions.
    return false;
  }
}

function isListed(path: string, id: string): boolean {
  const lines = (readFileIfPresent(path) ?? '').split('\n').map((line) => line.trim());
  return lines.some((line) => line !== '' && !line.startsWith('#') && lineMatches(line, id));
}

function assertOnlyTrustedWriters(path: string, { permissive_pki_access }: MasterConfig): void {
  const forbidden = permissive_pki_access ? 0o002 : 0o022;
  if (statSync(path).mode & forbidden) throw new Error(`${path} is writable by others, so it accepts nobody`);
}

/** What becomes of a new or pending key. The files are read each time, so that an edit counts at once. */
export function decideOnKey(id: string, config: MasterConfig, log: Logger): Decision {
  const { autoreject_file, autosign_file, auto_accept } = config;
  try {
    if (autoreject_file && isListed(autoreject_file, id)) return 'rejected';
    if (auto_accept) return 'accepted';
    if (!autosign_file || !isListed(autosign_file, id)) return 'pending';
    assertOnlyTrustedWriters(autosign_file, config);
    return 'accepted';
  } catch (error) {
    log.warn({ minion: id }, `The key stays pending: ${messageOf(error)}`);
    return 'pending';
  }
}
