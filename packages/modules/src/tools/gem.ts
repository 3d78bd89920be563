import { type InferFields, t } from '@muster/values';
import type { MinionRuntime } from '../context.ts';
import { ExecutionError, NotSupportedError } from '../errors.ts';
import { complaintOf, operand, type ToolResult, tryTool } from '../host/tool.ts';
import { valued, when } from '../host/words.ts';
import { describeToolRoute, guardedUrl, proxyPolicy, withoutCredentials } from '../net/proxy.ts';
import { observed } from '../observations.ts';
import { flag, proxyArgument } from '../parameters.ts';

export const gemPlace = {
  ruby: t.text.optional().about('Not supported: give gem_bin.'),
  gem_bin: t.text.default('gem'),
};

export const gemInstallOptions = {
  version: t.text.optional().about("A version, or a requirement such as '~> 2.1'."),
  rdoc: flag.default(false),
  ri: flag.default(false),
  pre_releases: flag.default(false),
  proxy: proxyArgument,
  source: t.text.optional(),
};

export type GemPlace = InferFields<typeof gemPlace> & {
  readonly user: string | undefined;
  readonly proxy?: string | undefined;
};

function tryGem(
  runtime: MinionRuntime,
  { ruby, gem_bin, user, proxy }: GemPlace,
  args: readonly string[],
): Promise<ToolResult> {
  if (ruby) throw new NotSupportedError('choosing a ruby of rvm or rbenv by name');
  return tryTool(runtime, [gem_bin, ...args], { user, proxy });
}

export async function runGem(runtime: MinionRuntime, place: GemPlace, args: readonly string[]): Promise<string> {
  const result = await tryGem(runtime, place, args);
  if (result.retcode === 0) return result.stdout.trimEnd();
  const url = /https?:\/\/[^\s)]+/.exec(result.stderr)?.[0];
  const route =
    url && URL.canParse(url)
      ? ` for ${new URL(url).origin}, tried ${describeToolRoute(runtime, new URL(url), 'gem', place.proxy)}`
      : '';
  throw new ExecutionError(`gem ${args[0]} failed${route}: ${complaintOf(result)}`);
}

export function installedGems(runtime: MinionRuntime, place: GemPlace): Promise<Map<string, string[]>> {
  return observed(runtime, JSON.stringify(['gem', place.gem_bin, place.user]), async () => {
    const rows = (await runGem(runtime, place, ['list', '--local'])).matchAll(/^(\S+) \((.*)\)$/gm);
    return new Map([...rows].map(([, name = '', versions = '']) => [name, versions.split(', ')]));
  });
}

export async function hasGem(
  runtime: MinionRuntime,
  place: GemPlace,
  name: string,
  version: string | undefined,
): Promise<boolean> {
  const isListed = (await installedGems(runtime, place)).has(name);
  if (!isListed || version === undefined) return isListed;
  return (
    (await tryGem(runtime, place, ['list', '--installed', '--exact', '--version', version, operand(name, 'gem')]))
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

export async function gemSources(runtime: MinionRuntime, place: GemPlace): Promise<string[]> {
  return (await runGem(runtime, place, ['sources', '--list']))
    .split('\n')
    .filter((line) => line.includes('://'))
    .map(withoutCredentials);
}
