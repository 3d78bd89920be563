import {
  complaintOf,
  describeToolRoute,
  ExecutionError,
  guardedUrl,
  observed,
  operand,
  proxyPolicy,
  type ToolResult,
  tryQuery,
  tryTool,
  valued,
  when,
  withoutCredentials,
  withScratch,
} from '@muster/host';
import { flag, type MinionRuntime, type Observer, optionalText, proxyArgument, unsupported } from '@muster/runtime';
import type { InferFields } from '@muster/values';

export const gemPlace = {
  ruby: unsupported(null, 'Give gem_bin.'),
  gem_bin: optionalText.about('By default, the gem on the PATH.'),
};

export const gemInstallOptions = {
  version: optionalText.about("A version, or a requirement such as '~> 2.1'."),
  rdoc: flag.default(false),
  ri: flag.default(false),
  pre_releases: flag.default(false),
  proxy: proxyArgument,
  source: optionalText,
};

export type GemPlace = InferFields<typeof gemPlace> & {
  readonly user: string | undefined;
  readonly proxy?: string | undefined;
};

/** A later gemrc overrides the options that earlier ones add to a command, such as --silent or --no-versions. */
const PLAIN_ANSWERS = 'gem: ""\nlist: ""\n';

function queryGem(
  runtime: Observer,
  { gem_bin = 'gem', user, proxy }: GemPlace,
  args: readonly string[],
): Promise<ToolResult> {
  return withScratch(user || runtime.runas, (write) => {
    const env = { GEMRC: [process.env.GEMRC, write('gemrc', PLAIN_ANSWERS)].filter(Boolean).join(':') };
    return tryQuery(runtime, [gem_bin, ...args], { user, proxy, env });
  });
}

function outputOf(runtime: Observer, place: GemPlace, args: readonly string[], result: ToolResult): string {
  if (result.retcode === 0) return result.stdout.trimEnd();
  const url = /https?:\/\/[^\s)]+/.exec(result.stderr)?.[0];
  const route =
    url && URL.canParse(url)
      ? ` for ${new URL(url).origin}, tried ${describeToolRoute(runtime, new URL(url), 'gem', place.proxy)}`
      : '';
  throw new ExecutionError(`gem ${args[0]} failed${route}: ${complaintOf(result)}`);
}

/** For a listing, which changes nothing. */
async function askGem(runtime: Observer, place: GemPlace, args: readonly string[]): Promise<string> {
  return outputOf(runtime, place, args, await queryGem(runtime, place, args));
}

export async function runGem(runtime: MinionRuntime, place: GemPlace, args: readonly string[]): Promise<string> {
  const { gem_bin = 'gem', user, proxy } = place;
  return outputOf(runtime, place, args, await tryTool(runtime, [gem_bin, ...args], { user, proxy }));
}

export function installedGems(runtime: Observer, place: GemPlace): Promise<Map<string, string[]>> {
  return observed(runtime, JSON.stringify(['gem', place.gem_bin, place.user]), async () => {
    const rows = (await askGem(runtime, place, ['list', '--local'])).matchAll(/^(\S+) \((.*)\)$/gm);
    return new Map([...rows].map(([, name = '', versions = '']) => [name, versions.split(', ')]));
  });
}

export async function hasGem(
  runtime: Observer,
  place: GemPlace,
  name: string,
  version: string | undefined,
): Promise<boolean> {
  const isListed = (await installedGems(runtime, place)).has(name);
  if (!isListed || version === undefined) return isListed;
  return (
    (await queryGem(runtime, place, ['list', '--installed', '--exact', '--version', version, operand(name, 'gem')]))
      .retcode === 0
  );
}

export function installGems(
  runtime: MinionRuntime,
  options: GemPlace & InferFields<typeof gemInstallOptions>,
  names: readonly string[],
): Promise<string> {
  const documents = [...when(options.rdoc, 'rdoc'), ...when(options.ri, 'ri')];
  return runGem(runtime, options, [
    'install',
    ...names.map((name) => operand(name, 'gem')),
    // Without a value it overrides gemrc, and leaves the choice to the variables that the policy sets.
    ...when(proxyPolicy(runtime, options.proxy) !== undefined, '--http-proxy'),
    documents.length > 0 ? `--document=${documents.join(',')}` : '--no-document',
    ...valued('--version', options.version),
    ...when(options.pre_releases, '--prerelease'),
    ...valued('--source', options.source && guardedUrl(runtime, options.source)),
  ]);
}

export function uninstallGems(runtime: MinionRuntime, place: GemPlace, names: readonly string[]): Promise<string> {
  return runGem(runtime, place, ['uninstall', '--all', '--executables', ...names.map((name) => operand(name, 'gem'))]);
}

export async function gemSources(runtime: Observer, place: GemPlace): Promise<string[]> {
  return (await askGem(runtime, place, ['sources', '--list']))
    .split('\n')
    .filter((line) => line.includes('://'))
    .map(withoutCredentials);
}
