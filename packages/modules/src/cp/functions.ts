import { statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { ExecutionError } from '@muster/host';
import { count, defineFunction, type ExecutionFunction, type FunctionContext, flag } from '@muster/runtime';
import { type Dict, messageOf, type Schema, str, t } from '@muster/values';

/** Far above what salt-cp sends, and far below what a few kilobytes of gzip can claim to hold. */
const LARGEST_CHUNK = 256 * 1024 * 1024;

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

function chunkSchema(): Schema<Uint8Array> {
  return t.custom('bytes or base64 text', (value) => {
    if (value instanceof Uint8Array) return value;
    return typeof value === 'string' && /^[A-Za-z0-9+/=\s]*$/.test(value) ? Buffer.from(value, 'base64') : undefined;
  });
}

function decompress(chunk: Uint8Array): Uint8Array {
  try {
    return chunk.length === 0 ? chunk : gunzipSync(chunk, { maxOutputLength: LARGEST_CHUNK });
  } catch (error) {
    throw new ExecutionError(`the chunk cannot be decompressed: ${messageOf(error)}`, { cause: error });
  }
}

async function receiveFiles(files: Dict, dest: string, context: FunctionContext): Promise<Dict> {
  const intoFolder = isFolder(dest);
  if (!intoFolder && (files.size > 1 || dest.endsWith('/'))) throw new ExecutionError(`${dest} is not a folder`);
  if (!isFolder(dirname(dest))) throw new ExecutionError(`the folder ${dirname(dest)} does not exist`);
  const written: Dict = new Map();
  for (const [source, contents] of files) {
    const path = intoFolder ? join(dest, basename(str(source))) : dest;
    try {
      await context.host.replaceFile(path, contents instanceof Uint8Array ? contents : str(contents));
      written.set(path, true);
    } catch (error) {
      context.log.error(`Cannot write ${path}: ${messageOf(error)}`);
      context.setRetcode(1);
      written.set(path, false);
    }
  }
  return written;
}

export function cpFunctions(): ExecutionFunction[] {
  return [
    defineFunction({
      name: 'cp.recv',
      summary: 'Write the files that salt-cp sends, and say of each whether it was written.',
      params: { files: t.dict.unlisted().about('The contents of each file, by its name at the source.'), dest: t.text },
      run: ({ files, dest }, context) => receiveFiles(files, dest, context),
    }),
    defineFunction({
      name: 'cp.recv_chunked',
      summary: 'Write one piece of a file that salt-cp --chunked sends.',
      params: {
        dest: t.text,
        chunk: t.any.unlisted().about('Bytes or base64 text. None makes a folder.'),
        append: flag.default(false),
        compressed: flag.default(true).about('The chunk is in gzip format.'),
        mode: count.optional().about('Permission bits, as a number.'),
      },
      async run({ dest, chunk, append, compressed, mode }, { host }) {
        if (chunk === null) {
          host.createFolders(dest);
          return true;
        }
        const received = chunkSchema().readAt('chunk', chunk);
        const bytes = compressed ? decompress(received) : received;
        const permissions = mode === undefined ? undefined : mode & 0o7777;
        host.createFolders(dirname(dest));
        if (!append) await host.replaceFile(dest, bytes, { mode: permissions });
        else {
          await host.fs.promises.appendFile(dest, bytes, { mode: permissions });
          if (permissions !== undefined) await host.fs.promises.chmod(dest, permissions);
        }
        return true;
      },
    }),
  ];
}
