import { isAbsolute } from 'node:path';
import { hasTool, publicAddress } from '@muster/host';
import type { Plan } from '@muster/runtime';
import { withoutUser } from '@muster/runtime';
import { blocked, change, failed } from '@muster/states';
import { type Dict, dict, messageOf, t } from '@muster/values';
import { accessParameters, type Git, userParameters } from '../program.ts';
import { emptyFolder, isOccupied } from '../repository.ts';

export const target = t.text.refined('an absolute path', (path) => (isAbsolute(path) ? path : undefined));
export const refName = t.text.refined('the name of a branch, tag, commit or remote', (name) =>
  /^[^-\s]\S*$/.test(name) ? name : undefined,
);

export const cloneParameters = {
  name: t.text.about("The repository's address."),
  target,
  ...userParameters,
  ...accessParameters,
};

export async function withoutGit(user: string | undefined): Promise<Plan | undefined> {
  return hasTool('git') ? withoutUser(user) : blocked('git is not installed');
}

/** Each step records what it changes, or says with `did` that it made the expected change under a key. */
type Steps = (changes: Dict, did: (...keys: string[]) => void) => Promise<void>;

/** Carries out steps so that a failure halfway still reports what they changed. */
export function stepwise(preview: string, expected: Dict, done: string, steps: Steps): Plan {
  return change({ comment: preview, changes: expected }, async () => {
    const changes = dict();
    try {
      await steps(changes, (...keys) => {
        for (const [key, value] of expected) if (keys.includes(String(key))) changes.set(key, value);
      });
      return { comment: done, changes };
    } catch (error) {
      return { result: false, comment: messageOf(error), changes };
    }
  });
}

export interface Cloning {
  readonly name: string;
  readonly force_clone?: boolean;
}

export function planClone(
  git: Git,
  { name, force_clone }: Cloning,
  options: readonly string[],
  afterwards?: (changes: Dict) => Promise<void>,
): Plan {
  const isForced = isOccupied(git.cwd);
  if (isForced && !force_clone)
    return failed(`${git.cwd} is not empty and is no git repository. force_clone would delete what is in it.`);
  const what = `${publicAddress(name)} => ${git.cwd}`;
  return stepwise(
    `Would clone ${what}`,
    dict({ new: what, 'forced clone': isForced || undefined }),
    `Cloned ${what}`,
    async (changes) => {
      if (isForced) {
        emptyFolder(git.cwd);
        changes.set('forced clone', true);
      }
      await git.in('/').reach(name, ['clone', '--quiet', ...options, '--', publicAddress(name), git.cwd]);
      changes.set('new', what);
      await afterwards?.(changes);
    },
  );
}
