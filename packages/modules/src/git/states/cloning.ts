import { isAbsolute } from 'node:path';
import { publicAddress } from '@muster/host';
import { type Observer, type Plan, planChange, type Step, withoutTool, withoutUser } from '@muster/runtime';
import { failed } from '@muster/states';
import { t } from '@muster/values';
import { accessParameters, type GitReader, userParameters } from '../program.ts';
import { emptyFolder, isOccupied } from '../repository.ts';
import { gitStep } from './steps.ts';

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

export async function withoutGit(context: Observer, user: string | undefined): Promise<Plan | undefined> {
  return withoutTool(context, 'git') ?? withoutUser(user);
}

export interface Cloning {
  readonly name: string;
  readonly force_clone?: boolean;
}

export function planClone(
  git: GitReader,
  { name, force_clone }: Cloning,
  options: readonly string[],
  afterwards: readonly Step[] = [],
): Plan {
  const isForced = isOccupied(git.cwd);
  if (isForced && !force_clone)
    return failed(`${git.cwd} is not empty and is no git repository. force_clone would delete what is in it.`);
  const what = `${publicAddress(name)} => ${git.cwd}`;
  const emptying = gitStep(git, { 'forced clone': true }, ({ host, cwd }) => emptyFolder(host, cwd));
  const cloning = gitStep(git, { new: what }, async (writer) => {
    await writer.in('/').reach(name, ['clone', '--quiet', ...options, '--', publicAddress(name), git.cwd]);
  });
  return planChange(
    { would: `Would clone ${what}`, done: `Cloned ${what}` },
    ...(isForced ? [emptying] : []),
    cloning,
    ...afterwards,
  );
}
