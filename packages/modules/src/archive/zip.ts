import { isUtf8 } from 'node:buffer';
import { dirname, join } from 'node:path';
import { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { ExecutionError, type Host, NotSupportedError, splitWords } from '@muster/host';
import { globMatcher, messageOf } from '@muster/values';
import type { Entry, ZipFile } from 'yauzl';
import { type Archive, type Member, partsOf } from './archive.ts';
import { checked, decrypted } from './zip-cipher.ts';
import { openZip } from './zip-file.ts';
import { DECOMPRESSORS } from './zip-methods.ts';

export interface ZipOptions {
  readonly password?: string | undefined;
  readonly keepsModes?: boolean;
  readonly excludes?: (name: string) => boolean;
}

type ZipMember = Member & { readonly entry: Entry; readonly mode: number };

const LONGEST_LINK = 4096;

/** Of unzip's options, `-x` and its names have an effect here, and `-o` and `-q` need none. */
export function unzipOptions(text: string, excluded: readonly string[]): { excludes: (name: string) => boolean } {
  const words = splitWords(text);
  const start = words.includes('-x') ? words.indexOf('-x') : words.length;
  const other = words.slice(0, start).find((word) => !/^-?[oq]+$/.test(word));
  if (other !== undefined) throw new NotSupportedError(`the unzip option ${other}`);
  const tests = [...words.slice(start + 1), ...excluded].map(globMatcher);
  return { excludes: (name) => tests.some((test) => test(name)) };
}

function memberOf(entry: Entry, declaredName: string): ZipMember {
  // Most programs write UTF-8 without saying so.
  const name = isUtf8(entry.fileNameRaw) ? entry.fileNameRaw.toString().replaceAll('\\', '/') : declaredName;
  const mode = entry.externalFileAttributes >>> 16;
  if (name.endsWith('/') || (mode >> 12 === 0o4 && entry.uncompressedSize === 0))
    return { name: name.replace(/\/?$/, '/'), kind: 'directory', entry, mode: mode & 0o7777 };
  const kind = mode >> 12 === 0o12 ? 'link' : 'file';
  return { name, kind, entry, mode: mode & 0o7777 };
}

async function withZip<T>(path: string, use: (members: ZipMember[], zip: ZipFile) => T | Promise<T>): Promise<T> {
  const { getFileNameLowLevel } = await import('yauzl');
  const unreadable = (cause: unknown): never => {
    throw new ExecutionError(`the zip archive cannot be read: ${messageOf(cause)}`, { cause });
  };
  const { zip, close } = await openZip(path).catch(unreadable);
  try {
    const members: ZipMember[] = [];
    try {
      for await (const entry of zip.eachEntry())
        members.push(
          memberOf(
            entry,
            getFileNameLowLevel(entry.generalPurposeBitFlag, entry.fileNameRaw, entry.extraFields, false),
          ),
        );
    } catch (error) {
      unreadable(error);
    }
    return await use(members, zip);
  } finally {
    await close();
  }
}

async function copyOut(
  host: Host,
  zip: ZipFile,
  { name, entry }: ZipMember,
  password: string | undefined,
  sink: () => Writable,
): Promise<void> {
  const { compressionMethod: method } = entry;
  const decompress = DECOMPRESSORS[method];
  if (!decompress) throw new NotSupportedError(`zip method ${method}, as in ${name},`);
  if (entry.isEncrypted() && password === undefined) throw new ExecutionError(`${name} needs a password`);
  const raw = await zip.openReadStreamPromise(entry, { decodeFileData: false });
  const plain = entry.isEncrypted() ? decrypted(raw, password ?? '') : raw;
  try {
    // Some programs write an empty file with a method, but no data for it.
    await pipeline(checked(entry.compressedSize === 0 ? plain : decompress(plain, entry, host), entry), sink());
  } catch (cause) {
    const hint = entry.isEncrypted() ? '. Is the password right?' : '';
    throw new ExecutionError(`${name} cannot be unpacked: ${messageOf(cause)}${hint}`, { cause });
  } finally {
    raw.destroy();
  }
}

async function unpack(
  members: readonly ZipMember[],
  zip: ZipFile,
  folder: string,
  options: ZipOptions,
  host: Host,
): Promise<void> {
  const { password, keepsModes = true } = options;
  const links = new Map<string, Buffer>();
  const folderModes = new Map<string, number>();
  for (const member of members) {
    const { kind, entry, mode } = member;
    const path = join(folder, ...partsOf(member.name));
    // An entry for the archive's own root says nothing about the target.
    if (path === folder) continue;
    host.createFolders(kind === 'directory' ? path : dirname(path));
    if (kind === 'file') {
      await copyOut(host, zip, member, password, () => host.fs.createWriteStream(path));
      host.fs.utimesSync(path, entry.getLastModDate(), entry.getLastModDate());
      if (keepsModes && mode) host.fs.chmodSync(path, mode);
    } else if (kind === 'link') {
      const append = (chunk: Buffer, _: unknown, done: (error?: Error) => void): void => {
        const target = Buffer.concat([links.get(path) ?? Buffer.alloc(0), chunk]);
        links.set(path, target);
        done(target.length > LONGEST_LINK ? new Error('it is too long for a link') : undefined);
      };
      await copyOut(host, zip, member, password, () => new Writable({ write: append }));
    } else if (keepsModes && mode) folderModes.set(path, mode);
  }
  // Last, so that nothing is written through one.
  for (const [path, target] of links) host.fs.symlinkSync(target, path);
  for (const [path, mode] of [...folderModes].reverse()) host.fs.chmodSync(path, mode);
}

export function zipArchive(path: string, options: ZipOptions = {}): Archive {
  const chosen = (members: ZipMember[]): ZipMember[] => members.filter(({ name }) => !options.excludes?.(name));
  return {
    members: () => withZip(path, (members) => chosen(members).map(({ name, kind }) => ({ name, kind }))),
    unpack: (folder, { host }) => withZip(path, (members, zip) => unpack(chosen(members), zip, folder, options, host)),
  };
}

export function isEncryptedZip(path: string): Promise<boolean> {
  return withZip(path, (members) => members.some(({ entry }) => entry.isEncrypted()));
}
