import { basename } from 'node:path';
import { type DownloadOptions, ExecutionError, withoutCredentials } from '@muster/host';
import type { Observer } from '../context.ts';
import { readSource } from './sources.ts';

export interface Checksum {
  readonly algorithm: string;
  readonly digest: string;
}

const ALGORITHM_BY_LENGTH: Readonly<Record<number, string>> = {
  32: 'md5',
  40: 'sha1',
  56: 'sha224',
  64: 'sha256',
  96: 'sha384',
  128: 'sha512',
};

/** Reads `sha256=<digest>`, `sha256:<digest>` or a bare digest. */
export function parseChecksum(text: string): Checksum | undefined {
  const [, named, digest = ''] = /^(?:(\w+)[=:])?([0-9a-f]+)$/.exec(text.trim().toLowerCase()) ?? [];
  const algorithm = ALGORITHM_BY_LENGTH[digest.length];
  return algorithm && (named ?? algorithm) === algorithm ? { algorithm, digest } : undefined;
}

/**
 * The checksum on the line for the first of `names` that has one, in the formats of GNU, BSD and OpenSSL.
 * A list that names none of them gives its first checksum.
 */
export function findChecksum(list: string, names: readonly string[]): Checksum | undefined {
  const entries = list.split('\n').flatMap((line) => {
    const words = line.split(/[\s()=*]+/);
    const checksum = words.map(parseChecksum).find(Boolean);
    // The name may hold spaces.
    const rest = line.replace(/^\s*\S+\s+\*?/, '').trim();
    return checksum ? [{ checksum, files: [...words, rest] }] : [];
  });
  for (const name of names) {
    const entry =
      entries.find(({ files }) => files.includes(name)) ??
      entries.find(({ files }) => files.some((file) => file.endsWith(`/${name}`)));
    if (entry) return entry.checksum;
  }
  return entries[0]?.checksum;
}

export interface ChecksumRequest extends Pick<DownloadOptions, 'proxy' | 'verifySsl'> {
  /** A checksum, or the address of a file that lists some. */
  readonly sourceHash: string;
  readonly hashName?: string | undefined;
  readonly source: string;
  readonly target?: string | undefined;
  readonly saltenv?: string | undefined;
}

export async function checksumFor(runtime: Observer, request: ChecksumRequest): Promise<Checksum> {
  const { sourceHash, hashName, source, target = '', saltenv, proxy, verifySsl } = request;
  const literal = parseChecksum(sourceHash);
  if (literal) return literal;
  const shown = withoutCredentials(sourceHash);
  if (!/^(\/|\w+:\/\/)/.test(sourceHash)) {
    throw new ExecutionError(`source_hash ${shown} is neither a checksum nor the address of a file of checksums`);
  }
  const list = await readSource(runtime, sourceHash, saltenv, { proxy, verifySsl });
  if (!list) throw new ExecutionError(`the file of checksums ${shown} was not found`);
  const address = source.replace(/[?#].*/, '');
  const names = [hashName ?? '', source, basename(address), basename(target)].filter(Boolean);
  const found = findChecksum(list.toString(), names);
  if (!found) throw new ExecutionError(`${shown} holds no checksum`);
  return found;
}
