import { realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { anyPath, lookAt, lookThrough } from '@muster/host';
import { blankable, defineState, makedirs, planSteps, routine, type State, seconds } from '@muster/runtime';
import { failed, unchanged } from '@muster/states';
import { targetPath } from './parameters.ts';
import { missingParent, unlessBlocked } from './plans.ts';

export function presenceStates(): State[] {
  const time = blankable(seconds).about('Seconds since 1970. By default, now.');
  return [
    defineState({
      name: 'file.absent',
      summary: 'Make sure nothing is at a path. A directory is removed with all that it holds.',
      params: { name: targetPath },
      plan({ name }) {
        const found = lookAt(name);
        if (!found) return unchanged(`${name} does not exist`);
        if (found.isDirectory() && realpathSync(name) === '/') return failed('Refusing to remove /');
        return planSteps(name, [
          { verb: 'removed', changes: { removed: name }, apply: ({ host }) => void host.removePath(name) },
        ]);
      },
    }),
    defineState({
      name: 'file.exists',
      summary: 'Fail unless a path exists.',
      params: { name: anyPath },
      plan: ({ name }) => (lookThrough(name) ? unchanged(`${name} exists`) : failed(`${name} does not exist`)),
    }),
    defineState({
      name: 'file.missing',
      summary: 'Fail if a path exists.',
      params: { name: anyPath },
      plan: ({ name }) => (lookThrough(name) ? failed(`${name} exists`) : unchanged(`${name} does not exist`)),
    }),
    defineState({
      name: 'file.touch',
      summary: 'Create an empty file, or set the times of one that exists.',
      params: { name: targetPath, atime: time, mtime: time, makedirs },
      plan({ name, atime, mtime, makedirs }) {
        const found = lookThrough(name);
        if (found && found.atimeMs / 1000 === atime && found.mtimeMs / 1000 === mtime) {
          return unchanged(`${name} has these times`);
        }
        const changes = found ? { touched: name } : { new: name };
        const plan = routine(
          planSteps(name, [
            {
              verb: found ? 'touched' : 'created',
              changes,
              apply({ host }) {
                host.makeFolders(dirname(name));
                host.touch(name, atime, mtime);
              },
            },
          ]),
          found !== undefined && (atime === undefined || mtime === undefined),
        );
        return unlessBlocked(missingParent(name, makedirs), plan);
      },
    }),
  ];
}
