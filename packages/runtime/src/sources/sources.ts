// A source is what a state or function copies from: a `salt://` path, a URL or a local file. This file finds one and
// brings it into the minion's cache. `contents.ts` picks among several and compares one with a file, `checksums.ts`
// verifies a download, and `templates.ts` renders one. None of this changes more than the cache, so a plan may do it.
import { readFile, stat } from 'node:fs/promises';
import { isAbsolute } from 'node:path';
import {
  type DownloadOptions,
  discardDownload,
  download,
  downloadPath,
  ExecutionError,
  NotSupportedError,
  parseUrl,
} from '@muster/host';
import { codeOf } from '@muster/values';
import type { Observer } from '../context.ts';
import { environmentOf } from '../rendering/render.ts';

export type Source =
  | { readonly kind: 'salt'; readonly path: string; readonly saltenv: string }
  | { readonly kind: 'url'; readonly url: URL }
  | { readonly kind: 'file'; readonly path: string };

/** Reads `salt://path?saltenv=name`, an http or https URL, `file:///path` or an absolute path. */
export function parseSource(runtime: Observer, source: string, saltenv?: string): Source {
  const [, scheme = 'file', rest = source] = /^([a-z][a-z0-9+.-]*):\/\/(.*)$/is.exec(source) ?? [];
  if (scheme === 'salt') {
    const [, path = rest, named] = /^(.*)\?saltenv=([^?&]*)$/s.exec(rest) ?? [];
    // A leading bar says that a question mark is part of the name.
    return { kind: 'salt', path: path.replace(/^\|?\/*/, ''), saltenv: environmentOf(runtime, named || saltenv) };
  }
  if (/^https?$/i.test(scheme)) return { kind: 'url', url: parseUrl(source) };
  if (scheme !== 'file') throw new NotSupportedError(`a ${scheme}:// source`);
  if (!isAbsolute(rest)) throw new ExecutionError(`the source ${source} is not an absolute path`);
  return { kind: 'file', path: rest };
}

/** Where the cache has its copy of a source, or would have. A local file is never copied there. */
export function cachePathOf(runtime: Observer, source: string, saltenv?: string): string | undefined {
  const parsed = parseSource(runtime, source, saltenv);
  if (parsed.kind === 'file') return undefined;
  return parsed.kind === 'url'
    ? downloadPath(runtime, parsed.url)
    : runtime.services.files.cachePath(parsed.path, parsed.saltenv);
}

/** Removes a source from the cache, if it is there. */
export function discardSource(runtime: Observer, source: string, saltenv?: string): void {
  const parsed = parseSource(runtime, source, saltenv);
  if (parsed.kind === 'url') discardDownload(runtime, parsed.url);
  else if (parsed.kind === 'salt') runtime.services.files.discard(parsed.path, parsed.saltenv);
}

function unlessMissing(error: unknown): undefined {
  if (!['ENOENT', 'ENOTDIR', 'EISDIR'].includes(codeOf(error) ?? '')) throw error;
  return undefined;
}

/** A path on this machine that holds the source, or `undefined` if there is no such file. */
export async function localSource(
  runtime: Observer,
  source: string,
  saltenv?: string,
  options?: DownloadOptions,
): Promise<string | undefined> {
  const parsed = parseSource(runtime, source, saltenv);
  if (parsed.kind === 'salt') return runtime.services.files.cache(parsed.path, parsed.saltenv);
  if (parsed.kind === 'url') return download(runtime, parsed.url, options);
  return (await stat(parsed.path).catch(unlessMissing))?.isFile() ? parsed.path : undefined;
}

/** The contents of the source, or `undefined` if there is no such file. */
export async function readSource(
  runtime: Observer,
  source: string,
  saltenv?: string,
  options?: DownloadOptions,
): Promise<Buffer | undefined> {
  const parsed = parseSource(runtime, source, saltenv);
  if (parsed.kind === 'salt') return runtime.services.files.read(parsed.path, parsed.saltenv);
  const path = parsed.kind === 'url' ? await download(runtime, parsed.url, options) : parsed.path;
  return path === undefined ? undefined : readFile(path).catch(unlessMissing);
}
