import { isUtf8 } from 'node:buffer';
import { lookup } from 'node:dns/promises';
import type { Stats } from 'node:fs';
import { open, readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { ExecutionError, findUser, hashFile, which } from '@muster/host';
import type { MachineFilter } from '@muster/templates';
import { bindArguments, type CallArguments, type Fields, type InferFields, t, type Value } from '@muster/values';
import { callFunction } from '../call.ts';
import type { MinionRuntime } from '../context.ts';
import { count, flag, hashType, unused } from '../parameters/common.ts';

type Filter = (callArguments: CallArguments) => Promise<Value>;

/** A file with more than this share of unprintable characters is not text. */
const BINARY_SHARE = 0.3;

function filter<P extends Fields>(params: P, run: (bound: InferFields<P>) => Value | Promise<Value>): Filter {
  return async (callArguments) => run(bindArguments({ params }, callArguments));
}

function statOf(path: string): Promise<Stats | undefined> {
  return stat(path).catch(() => undefined);
}

/** Nothing for what is not a readable, regular file: opening a pipe would wait for ever. */
async function headOf(path: string, size: number): Promise<Buffer | undefined> {
  const file = (await statOf(path))?.isFile() ? await open(path).catch(() => undefined) : undefined;
  try {
    const read = await file?.read({ buffer: Buffer.alloc(size) });
    return read?.buffer.subarray(0, read.bytesRead);
  } finally {
    await file?.close();
  }
}

function isMostlyUnprintable(text: string): boolean {
  return text.replace(/[ -~\n\r\t\f\b]/g, '').length > text.length * BINARY_SHARE;
}

async function isTextFile(path: string, size: number): Promise<boolean> {
  const head = await headOf(path, size);
  return head !== undefined && !head.includes(0) && (isUtf8(head) || !isMostlyUnprintable(head.toString('latin1')));
}

async function isBinaryFile(path: string): Promise<boolean> {
  const head = await headOf(path, 2048);
  return head !== undefined && (head.includes(0) || !isUtf8(head) || isMostlyUnprintable(head.toString()));
}

async function listFiles(folder: string): Promise<string[]> {
  const names = await readdir(folder, { recursive: true }).catch(() => []);
  return [folder, ...names.map((name) => join(folder, name)).sort()];
}

async function resolveHost(host: string, ipv6: boolean | undefined): Promise<string> {
  const found = await lookup(host, { all: true, family: ipv6 === false ? 4 : 0 }).catch(() => []);
  const best = found.find(({ family }) => ipv6 && family === 6) ?? found[0];
  if (!best) throw new ExecutionError(`the name ${host} could not be resolved`);
  return best.family === 6 ? `[${best.address}]` : best.address;
}

/** Jinja's filters that look at this machine or the network. */
export function machineFilters(runtime: MinionRuntime): Record<MachineFilter, Filter> {
  return {
    dns_check: filter({ addr: t.text, port: unused, safe: unused, ipv6: flag.optional() }, ({ addr, ipv6 }) =>
      resolveHost(addr, ipv6),
    ),
    file_hashsum: filter({ path: t.text, form: hashType.default('sha256'), chunk_size: unused }, ({ path, form }) =>
      hashFile(path, form),
    ),
    get_uid: filter({ user: t.text.optional() }, async ({ user }) =>
      user === undefined ? (process.geteuid?.() ?? null) : ((await findUser(user))?.uid ?? null),
    ),
    http_query: (callArguments) => callFunction(runtime, 'http.query', callArguments),
    is_bin_file: filter({ path: t.text }, ({ path }) => isBinaryFile(path)),
    is_empty: filter({ filename: t.text }, async ({ filename }) => (await statOf(filename))?.size === 0),
    is_text_file: filter({ path: t.text, blocksize: count.default(512) }, ({ path, blocksize }) =>
      isTextFile(path, blocksize),
    ),
    list_files: filter({ directory: t.text }, ({ directory }) => listFiles(directory)),
    which: filter({ exe: t.text.optional() }, ({ exe }) => (exe && which(exe)) || null),
  };
}
