import { createReadStream, createWriteStream, renameSync, rmSync } from 'node:fs';
import type { IncomingHttpHeaders } from 'node:http';
import type { Transform } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { magicOf } from '../files/file-magic.ts';

const GZIP_MAGIC = 0x1f8b;

function encodingOf(headers: IncomingHttpHeaders): string {
  return (headers['content-encoding'] ?? '').trim().toLowerCase().replace(/^x-/, '');
}

function isGzip(start: Buffer): boolean {
  return start.length >= 2 && start.readUInt16BE() === GZIP_MAGIC;
}

/** What undoes an answer's Content-Encoding, given the body's first bytes. Nothing if the body is as it was made. */
export async function decoderFor(headers: IncomingHttpHeaders, start: Buffer): Promise<Transform | undefined> {
  const encoding = encodingOf(headers);
  if (encoding === '' || start.length === 0) return undefined;
  const zlib = await import('node:zlib');
  if (encoding === 'gzip') return isGzip(start) ? zlib.createGunzip() : undefined;
  if (encoding === 'br') return zlib.createBrotliDecompress();
  // Servers send deflate both with and without zlib's header.
  if (encoding === 'deflate') return ((start[0] ?? 0) & 0x0f) === 8 ? zlib.createInflate() : zlib.createInflateRaw();
  if (['zstd', 'compress'].includes(encoding) || encoding.includes(','))
    throw new Error(`the answer has the Content-Encoding ${encoding}, which is not supported`);
  // Such as identity, or the name of a character set, which some servers put here.
  return undefined;
}

/**
 * Undoes the Content-Encoding of a stored download. Servers also give that header to a file that is itself gzipped, such
 * as a .tar.gz, and that stays as it is. Where there is a checksum, `isWanted` tells the two apart; otherwise the name does.
 */
export async function decodeDownload(
  path: string,
  url: URL,
  headers: IncomingHttpHeaders,
  isWanted?: () => Promise<boolean>,
): Promise<void> {
  if (encodingOf(headers) === '' || (await isWanted?.())) return;
  const decoder = await decoderFor(headers, await magicOf(path));
  if (!decoder) return;
  const isNamedGzip =
    /\.(gz|tgz|svgz)$/i.test(url.pathname) || /^application\/(x-)?gzip/i.test(headers['content-type'] ?? '');
  const decoded = `${path}.decoded`;
  try {
    await pipeline(createReadStream(path), decoder, createWriteStream(decoded, { mode: 0o600 }));
    if (isWanted || !isNamedGzip || isGzip(await magicOf(decoded))) renameSync(decoded, path);
  } finally {
    rmSync(decoded, { force: true });
  }
}
