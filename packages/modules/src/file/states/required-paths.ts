import { isAbsolute, join } from 'node:path';
import { anyPath, findUser, normalPath } from '@muster/host';
import type { PlanContext } from '@muster/runtime';
import { type Dict, isDict, str, toValue, type Value } from '@muster/values';
import { parseLine, repositories } from '../../pkg/index.ts';

/** What a state looks after. */
export interface Claim {
  readonly path: string;
  /** Whether a directory counts with all that it holds. */
  readonly isWhole: boolean;
}

const keyFor = (low: Dict): string => `files of ${str(low.get('__id__') ?? null)}\0${str(low.get('name') ?? null)}`;

/** Lets a later `clean` that requires the running state tell its files from strangers. */
export function recordManagedPaths({ run, low }: PlanContext, paths: readonly string[]): void {
  run.facts.set(keyFor(low), paths);
}

type Given = Value | undefined;
type Finder = (low: Dict, context: PlanContext) => Given[] | Promise<Given[]>;

const byArgument =
  (name: string): Finder =>
  (low) => [low.get(name)];

const inHome =
  (usual: string): Finder =>
  async (low) => {
    const [name, config] = [str(low.get('user') ?? ''), str(low.get('config') ?? usual)];
    const user = name === '' ? undefined : await findUser(name);
    if (!user) return [low.get('config') ?? `/etc/ssh/ssh_${usual.slice('.ssh/'.length)}`];
    const path = config.replaceAll('%h', user.home).replaceAll('%u', user.name);
    return [isAbsolute(path) ? path : join(user.home, path)];
  };

const inApache =
  (folder: string, endings: readonly string[]): Finder =>
  (low) =>
    endings.map((ending) => `/etc/apache2/${folder}-enabled/${str(low.get('name') ?? '')}${ending}`);

const ofRepository: Finder = async (low, context) => {
  const [name, ppa] = [str(low.get('name') ?? ''), low.get('ppa')];
  // An entry that was already in some file is left there.
  const found = toValue((await repositories(context).find(ppa ? str(ppa).replace(/^(ppa:)?/, 'ppa:') : name)) ?? null);
  const keys = parseLine(name)?.options.get('signed-by')?.split(',') ?? [];
  return [low.get('file'), isDict(found) ? found.get('file') : undefined, low.get('signedby'), ...keys];
};

/**
 * Where the states of a module write, if not at the path that is their name. The files of a package are not among them:
 * `clean` is how trees remove those.
 */
const FINDERS = new Map<string, Finder>([
  ['cmd', () => []],
  ['git', byArgument('target')],
  ['pip', byArgument('target')],
  ['alternatives', byArgument('link')],
  ['pkgrepo', ofRepository],
  ['sysctl', (low) => [low.get('config') ?? '/etc/sysctl.d/99-salt.conf']],
  ['ssh_auth', inHome('.ssh/authorized_keys')],
  ['ssh_known_hosts', inHome('.ssh/known_hosts')],
  ['apache_site', inApache('sites', ['', '.conf'])],
  ['apache_conf', inApache('conf', ['', '.conf'])],
  ['apache_module', inApache('mods', ['.load', '.conf'])],
]);

async function claimsOf(low: Dict, root: string, context: PlanContext): Promise<Claim[]> {
  const recorded = context.run.facts.get(keyFor(low)) as string[] | undefined;
  if (recorded && low.get('fun') === 'recurse') return recorded.map((path) => ({ path, isWhole: false }));
  if (/absent|disabled/.test(str(low.get('fun') ?? ''))) return [];
  const found = await (FINDERS.get(str(low.get('state') ?? '')) ?? byArgument('name'))(low, context);
  return [...found, low.get('creates')]
    .flat()
    .flatMap((given) => (typeof given === 'string' && /^[/~]/.test(given) ? [anyPath.read(given)] : []))
    .map((path) => ({ path, isWhole: low.get('state') !== 'mount' || normalPath(path) !== root }));
}

/** What the states look after that the running one requires or watches. A mount at `root` itself has no claim to what it holds. */
export async function requiredClaims(root: string, context: PlanContext): Promise<Claim[]> {
  return (await Promise.all(context.run.required().map((low) => claimsOf(low, root, context)))).flat();
}
