import { createReadStream, lstatSync, readdirSync, readlinkSync } from 'node:fs';
import { isAbsolute, join, relative, resolve } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import dockerignore from '@balena/dockerignore';
import { bareLinesOf, ExecutionError, isFolder, readTextIfAny } from '@muster/host';
import { type Pack, pack } from 'tar-stream';

/** Says of each path in the folder whether the build gets it, and whether anything below it may be wanted. */
function filterOf(folder: string, dockerfile: string): (path: string) => { isSent: boolean; isEntered: boolean } {
  const lines = bareLinesOf(readTextIfAny(join(folder, '.dockerignore')).text);
  // The engine needs these two, and takes them out again by itself.
  const rules = [...lines, `!${dockerfile}`, '!.dockerignore'];
  const ignored = dockerignore({ ignorecase: false }).add(rules);
  const exceptions = rules.flatMap((rule) => /^\s*!\s*(?:\.?\/)*([^*?[\\]*)/.exec(rule)?.[1] ?? []);
  return (path) => {
    const isSent = !ignored.ignores(path);
    return {
      isSent,
      isEntered: isSent || exceptions.some((start) => start.startsWith(`${path}/`) || path.startsWith(start)),
    };
  };
}

async function fill(archive: Pack, folder: string, below: string, filter: ReturnType<typeof filterOf>): Promise<void> {
  for (const entry of readdirSync(join(folder, below)).sort()) {
    const name = join(below, entry);
    const path = join(folder, name);
    const { isSent, isEntered } = filter(name);
    const stats = lstatSync(path);
    const header = { name, mode: stats.mode & 0o7777, mtime: stats.mtime };
    if (stats.isDirectory()) {
      if (isSent) archive.entry({ ...header, type: 'directory' }, '');
      if (isEntered) await fill(archive, folder, name, filter);
    } else if (isSent && stats.isSymbolicLink())
      archive.entry({ ...header, type: 'symlink', linkname: readlinkSync(path) }, '');
    else if (isSent && stats.isFile())
      await pipeline(createReadStream(path), archive.entry({ ...header, size: stats.size }));
  }
}

/** The folder as a tar archive, without what its `.dockerignore` names, and the Dockerfile's place in it. */
export function buildContext(folder: string, given = 'Dockerfile'): { body: Readable; dockerfile: string } {
  if (!isAbsolute(folder) || !isFolder(folder))
    throw new ExecutionError(`${folder} is not the absolute path of a folder`);
  const dockerfile = relative(folder, resolve(folder, given));
  if (dockerfile.startsWith('../')) throw new ExecutionError(`The Dockerfile ${given} must be inside ${folder}`);
  const archive = pack();
  fill(archive, folder, '', filterOf(folder, dockerfile)).then(
    () => archive.finalize(),
    (error) => archive.destroy(error),
  );
  return { body: Readable.from(archive, { objectMode: false }), dockerfile };
}
