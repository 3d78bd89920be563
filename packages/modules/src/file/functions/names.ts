import { posix } from 'node:path';
import { withoutEndSlash } from '@muster/host';
import { defineFunction, type ExecutionFunction } from '@muster/runtime';
import { t } from '@muster/values';

/** These follow Python, where `/a/b/` has the folder `/a/b` and an empty name. */
export function pathNameFunctions(): ExecutionFunction[] {
  const ofPath = (name: string, summary: string, compute: (path: string) => string): ExecutionFunction =>
    defineFunction({
      name,
      summary,
      example: '/etc/ssh/sshd_config',
      params: { path: t.text },
      run: ({ path }) => compute(path),
    });
  return [
    ofPath('file.basename', 'Return what follows the last slash of a path.', (path) =>
      path.slice(path.lastIndexOf('/') + 1),
    ),
    ofPath('file.dirname', 'Return what precedes the last slash of a path.', (path) =>
      path.slice(0, path.lastIndexOf('/') + 1).replace(/(?<=[^/])\/+$/, ''),
    ),
    ofPath('file.normpath', 'Return a path without needless dots and slashes.', (path) =>
      withoutEndSlash(posix.normalize(path)),
    ),
    defineFunction({
      name: 'file.join',
      summary: 'Join the parts of a path. An absolute part discards those before it.',
      example: '/etc ssh sshd_config',
      rest: t.text,
      run: ({ rest }) =>
        rest.reduce((path, part) => {
          if (part.startsWith('/')) return part;
          return path === '' || path.endsWith('/') ? path + part : `${path}/${part}`;
        }, ''),
    }),
    defineFunction({ name: 'file.pardir', summary: 'Return the name of the parent directory.', run: () => '..' }),
  ];
}
