import { createHash } from 'node:crypto';
import { realpath, stat } from 'node:fs/promises';
import { basename, isAbsolute, join, relative } from 'node:path';
import { ExecutionError, filesBelow } from '@muster/host';
import { FILE_CHUNK_BYTES } from '@muster/protocol';
import {
  defineFunction,
  type ExecutionFunction,
  type FunctionContext,
  flag,
  isDaemonJob,
  noteFailure,
} from '@muster/runtime';
import { codeOf, globMatch, messageOf, t } from '@muster/values';

/** Sends as many bytes as the file has now, so that a log may go on growing. Gives their number. */
async function push({ host, services: { master } }: FunctionContext, source: string, name: string): Promise<number> {
  if (!master) throw new ExecutionError('this minion has no master');
  if (name.split('/').includes('..')) throw new ExecutionError(`${name} has .. in it`);
  if (!(await stat(source)).isFile()) throw new ExecutionError(`${source} is not a file`);
  const file = await host.fs.promises.open(source);
  try {
    const [{ size }, digest, path] = [await file.stat(), createHash('sha256'), name.replace(/^\/+/, '')];
    // The kernel gives the files of /proc no size.
    const whole = size === 0 ? await file.readFile() : undefined;
    const total = whole?.length ?? size;
    let offset = 0;
    do {
      const data =
        whole?.subarray(offset, offset + FILE_CHUNK_BYTES) ?? Buffer.alloc(Math.min(FILE_CHUNK_BYTES, total - offset));
      if (!whole && (await file.read(data, 0, data.length, offset)).bytesRead < data.length)
        throw new ExecutionError(`${source} shrank while it was sent`);
      digest.update(data);
      const hash = offset + data.length === total ? digest.digest('hex') : undefined;
      await master.call('files.push', { path, size: total, offset, data, hash });
      offset += data.length;
    } while (offset < total);
    return total;
  } finally {
    await file.close();
  }
}

/** A file that cannot be read is a failure like the master's refusal. */
async function sending(context: FunctionContext, work: () => Promise<void>): Promise<boolean> {
  try {
    await work();
    return true;
  } catch (error) {
    // As in Salt, a file over the master's limit makes a job return False without failing it.
    if (codeOf(error) === 'LIMIT_EXCEEDED' && isDaemonJob(context)) context.log.error(messageOf(error));
    else noteFailure(context, messageOf(error));
    return false;
  }
}

function absolute(path: string): string {
  if (!isAbsolute(path)) throw new ExecutionError(`${path} is not an absolute path`);
  return path;
}

export function pushFunctions(): ExecutionFunction[] {
  const upload_path = t.text.optional().about('The path to store it under, in place of its own.');
  return [
    defineFunction({
      name: 'cp.push',
      summary: 'Send a file to the master, if its file_recv allows that.',
      example: '/etc/fstab',
      params: {
        path: t.text,
        keep_symlinks: flag.default(false).about("Stores it under the link's path, and not its target's."),
        upload_path,
        remove_source: flag.default(false),
      },
      run: (bound, context) =>
        sending(context, async () => {
          const source = bound.keep_symlinks ? absolute(bound.path) : await realpath(absolute(bound.path));
          const sent = await push(context, source, bound.upload_path || source);
          if (!bound.remove_source) return;
          if ((await stat(source)).size !== sent)
            throw new ExecutionError(`${source} grew while it was sent, so it stays`);
          await context.host.fs.promises.unlink(source);
        }),
    }),
    defineFunction({
      name: 'cp.push_dir',
      summary: 'Send the files in a folder and below it to the master.',
      example: "/etc/nginx glob='*.conf'",
      params: { path: t.text, glob: t.text.defaultIfEmpty('*').about('For the names of the files.'), upload_path },
      run: ({ path, glob, upload_path }, context) =>
        sending(context, async () => {
          const folder = await realpath(absolute(path));
          const isFolder = (await stat(folder)).isDirectory();
          const files = isFolder ? filesBelow(folder).filter((file) => globMatch(glob, basename(file))) : [folder];
          if (files.length === 0) throw new ExecutionError(`${folder} has no file to send`);
          for (const file of files)
            await push(context, file, upload_path ? join(upload_path, relative(folder, file)) : file);
        }),
    }),
  ];
}
