import { closeSync, openSync, readFileSync, readSync, type Stats } from 'node:fs';
import {
  bytesDiff,
  contentsOf,
  ExecutionError,
  existing,
  hashFile,
  isBinary,
  lookThrough,
  withoutCredentials,
} from '@muster/host';
import { isDict, isList, once, type Schema, str, t } from '@muster/values';
import type { Observer } from '../context.ts';
import { type Checksum, checksumFor } from './checksums.ts';
import { discardSource, localSource, parseSource, readSource } from './sources.ts';

/** Bytes in memory, or the path of a file that holds them. */
export type Body = Buffer | string;

/** What a file should hold. Nothing is fetched while a checksum can show that the file already holds it. */
export interface Contents {
  isHeldBy(path: string, stats: Stats): Promise<boolean>;
  body(): Promise<Body>;
  /** A checksum, where one may be known without the body. */
  version?(): Promise<string>;
}

export interface SourceFile extends Contents {
  readonly source: string;
  /** Where it is in the file server's tree, if that is where it is from. */
  readonly tree?: { readonly path: string; readonly saltenv: string };
  readonly isDownload: boolean;
  readonly mode?: number;
  /** What `source_hash` says, where that applies. */
  readonly checksum?: Checksum | undefined;
  body(): Promise<string>;
  read(): Promise<Buffer>;
  /** A checksum, which changes when the contents do. */
  version(): Promise<string>;
  /** The file itself and not a copy, if it is known to be on this machine. */
  original(): Promise<string | undefined>;
  /** Removes its copy from the cache. */
  discard(): void;
}

export interface Candidate {
  readonly source: string;
  readonly hash?: string | undefined;
}

export interface SourceOptions {
  readonly saltenv: string;
  readonly target?: string | undefined;
  readonly source_hash?: string | undefined;
  readonly source_hash_name?: string | undefined;
  readonly skip_verify?: boolean;
  readonly use_etag?: boolean;
  readonly verify_ssl?: boolean;
  readonly proxy?: string | undefined;
  /** Applies `source_hash` to a `salt://` source too. */
  readonly verifiesTree?: boolean;
}

const LARGEST_DIFFED_BYTES = 4 * 1024 * 1024;

export const sourceList: Schema<Candidate[]> = t.custom('a source, or a list of sources', (value) => {
  if (value === '' || value === false) return [];
  const candidates = (isList(value) ? value : [value]).flatMap((item): (Candidate | undefined)[] => {
    if (isDict(item)) return [...item].map(([source, hash]) => ({ source: str(source), hash: str(hash) }));
    return [typeof item === 'string' ? { source: item } : undefined];
  });
  return candidates.every((candidate) => candidate !== undefined) ? candidates : undefined;
});

export function fixedContents(bytes: Buffer): Contents {
  return {
    isHeldBy: async (path, { size }) => size === bytes.length && readFileSync(path).equals(bytes),
    body: async () => bytes,
  };
}

export async function sameContents(one: string, other: string): Promise<boolean> {
  if (existing(one).size !== existing(other).size) return false;
  return (await hashFile(one, 'sha256')) === (await hashFile(other, 'sha256'));
}

export function streamOf(body: Body): Buffer | AsyncIterable<Uint8Array> {
  return typeof body === 'string' ? contentsOf(body) : body;
}

function startOf(body: Body): Buffer {
  if (typeof body !== 'string') return body;
  const descriptor = openSync(body, 'r');
  try {
    const buffer = Buffer.alloc(4096);
    return buffer.subarray(0, readSync(descriptor, buffer));
  } finally {
    closeSync(descriptor);
  }
}

export function bytesOf(body: Body): Buffer {
  return typeof body === 'string' ? readFileSync(body) : body;
}

/** A diff, or a few words where a diff would be of no use. */
export function describeReplacement(before: Body, after: Body, names?: string[]): string {
  const starts = [startOf(before), startOf(after)] as const;
  if (starts.some(isBinary)) return bytesDiff(...starts);
  const sizes = [before, after].map((body) => (typeof body === 'string' ? existing(body).size : body.length));
  if (Math.max(...sizes) > LARGEST_DIFFED_BYTES) return 'Replace large file';
  return bytesDiff(bytesOf(before), bytesOf(after), names);
}

export class SourceNotFoundError extends ExecutionError {
  constructor(sources: readonly string[]) {
    const shown = sources.map((source) => withoutCredentials(source)).join(', ');
    super(sources.length > 1 ? `none of these sources was found: ${shown}` : `the source ${shown} was not found`);
  }
}

async function openCandidate(
  runtime: Observer,
  { source, hash }: Candidate,
  options: SourceOptions,
  isLast: boolean,
): Promise<SourceFile | undefined> {
  const { saltenv, target, proxy, verify_ssl: verifySsl } = options;
  const parsed = parseSource(runtime, source, saltenv);
  const sourceHash = hash || options.source_hash;
  // The file server vouches for its own files.
  const isVerified = !options.skip_verify && (parsed.kind !== 'salt' || options.verifiesTree);
  if (isVerified && parsed.kind === 'url' && !sourceHash && !options.use_etag) {
    throw new ExecutionError(`${withoutCredentials(source)} needs a source_hash, or skip_verify: True`);
  }
  const checksum =
    isVerified && sourceHash
      ? await checksumFor(runtime, {
          sourceHash,
          hashName: options.source_hash_name,
          source,
          target,
          saltenv,
          proxy,
          verifySsl,
        })
      : undefined;
  const required = <T>(found: T | undefined): T => {
    if (found === undefined) throw new SourceNotFoundError([source]);
    return found;
  };
  const fetch = once(() => localSource(runtime, source, saltenv, { hash: checksum, proxy, verifySsl }));
  const body = once(async () => {
    const held =
      parsed.kind === 'salt' ? await runtime.services.files.heldCopy?.(parsed.path, parsed.saltenv) : undefined;
    const path = held ?? required(await fetch());
    // A download has been checked on its way in.
    const found = checksum && parsed.kind !== 'url' && (await hashFile(path, checksum.algorithm));
    if (found && found !== checksum.digest) {
      throw new ExecutionError(
        `${source} has the ${checksum.algorithm} hash ${found}, but ${checksum.digest} was expected`,
      );
    }
    return path;
  });
  const file = {
    source,
    isDownload: parsed.kind === 'url',
    checksum,
    body,
    original: async () => (parsed.kind === 'file' ? parsed.path : undefined),
    discard: () => discardSource(runtime, source, saltenv),
    read: async () => readFileSync(await body()),
    version: async () => checksum?.digest ?? hashFile(await body(), 'sha256'),
    isHeldBy: async (path: string) =>
      checksum ? (await hashFile(path, checksum.algorithm)) === checksum.digest : sameContents(path, await body()),
  };
  // The files of the tree are followed anyway, and a download is not made for this alone.
  if (checksum) runtime.services.witness?.restsOn(() => checksum.digest);
  else if (parsed.kind === 'file') runtime.services.witness?.restsOn(file.version);
  if (parsed.kind === 'url') {
    // Only a request can tell whether the next source is needed.
    if (!isLast && (await fetch()) === undefined) return undefined;
    return file;
  }
  if (parsed.kind === 'file') {
    const stats = lookThrough(parsed.path);
    return stats?.isFile() ? { ...file, mode: stats.mode & 0o7777 } : undefined;
  }
  const facts = await runtime.services.files.stat(parsed.path, parsed.saltenv);
  return (
    facts && {
      ...file,
      tree: parsed,
      original: () => runtime.services.files.localPath(parsed.path, parsed.saltenv),
      version: async () => checksum?.digest ?? facts.hash,
      mode: facts.mode & 0o7777,
      read: async () => required(await readSource(runtime, source, saltenv)),
      isHeldBy: async (path, { size }) => size === facts.size && (await hashFile(path, 'sha256')) === facts.hash,
    }
  );
}

/** The first of the sources that exists. */
export async function openSource(
  runtime: Observer,
  candidates: readonly Candidate[],
  options: SourceOptions,
): Promise<SourceFile> {
  for (const [index, candidate] of candidates.entries()) {
    const file = await openCandidate(runtime, candidate, options, index === candidates.length - 1);
    if (file) return file;
  }
  throw new SourceNotFoundError(candidates.map(({ source }) => source));
}
