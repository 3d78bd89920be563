import { publicAddress } from '@muster/host';
import { explained, type Step } from '@muster/runtime';
import type { Plain } from '@muster/values';
import type { Fetching } from '../fetch.ts';
import type { Git, GitReader } from '../program.ts';
import { type Submodules, updateSubmodules } from '../submodules.ts';

/** A step in a clone. What it throws is the whole comment, since that names git already. */
export function gitStep(reader: GitReader, changes: Plain, work: (git: Git) => ReturnType<Step['apply']>): Step {
  return explained({ changes, apply: (acting) => work(reader.writer(acting)) }, (reason) => reason);
}

/** A step that is one git command. */
export function commandStep(reader: GitReader, changes: Plain, ...args: string[]): Step {
  return gitStep(reader, changes, async (git) => {
    await git.run(...args);
  });
}

/** Points the clone's remote at the address. No step if it points there. */
export async function redirection(git: GitReader, { name, remote }: Fetching): Promise<Step[]> {
  const address = publicAddress(name);
  const stored = await git.ask('config', '--get', `remote.${remote}.url`);
  if (stored !== undefined && publicAddress(stored) === address) return [];
  const verb = stored === undefined ? 'add' : 'set-url';
  return [commandStep(git, { new: `${address} => ${remote}` }, 'remote', verb, remote, address)];
}

/** It runs even if none is stale now, since the steps before it may pin other commits. */
export function submoduleStep(
  reader: GitReader,
  address: string,
  { stale }: Pick<Submodules, 'stale'>,
  discards: boolean,
): Step {
  return gitStep(reader, stale.length > 0 ? { submodules: stale } : {}, (git) =>
    updateSubmodules(git, address, discards),
  );
}
