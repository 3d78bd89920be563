import { randomBytes } from 'node:crypto';
import { tmpdir } from 'node:os';
import { resolve } from 'node:path';
import { anyPath, ExecutionError, type Host, isFolder } from '@muster/host';
import { blankable, type Domain, defineFunction, type ExecutionFunction } from '@muster/runtime';
import { t } from '@muster/values';

/** `create` must fail if something is there, so that nobody can have laid a link at the path. */
function maker(name: string, summary: string, create: (path: string, host: Host) => void): ExecutionFunction {
  return defineFunction({
    name,
    summary,
    example: 'prefix=build- parent=/var/tmp',
    params: {
      suffix: t.text.default(''),
      prefix: t.text.defaultIfEmpty('tmp'),
      parent: blankable(anyPath).about("By default the system's temporary directory."),
    },
    run({ suffix, prefix, parent = tmpdir() }, { host }) {
      if (!isFolder(parent)) throw new ExecutionError(`${parent} is not a directory`);
      const path = resolve(parent, `${prefix}${randomBytes(6).toString('hex')}${suffix}`);
      create(path, host);
      return path;
    },
  });
}

/** Temporary files and directories, which the caller removes. */
export const tempDomain: Domain = {
  functions: () => [
    maker('temp.dir', 'Make a private directory with a new name, and return its path.', (path, { fs }) =>
      fs.mkdirSync(path, { mode: 0o700 }),
    ),
    maker('temp.file', 'Make an empty, private file with a new name, and return its path.', (path, { fs }) =>
      fs.writeFileSync(path, '', { flag: 'wx', mode: 0o600 }),
    ),
  ],
};
