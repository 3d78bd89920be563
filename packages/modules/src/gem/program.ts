import {
  complaintOf,
  describeToolRoute,
  ExecutionError,
  guardedUrl,
  observed,
  operand,
  proxyPolicy,
  type ToolResult,
  tryTool,
  valued,
  when,
  withoutCredentials,
  withScratch,
} from '@muster/host';
import { flag, type MinionRuntime, optionalText, proxyArgument, unsupported } from '@muster/runtime';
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

function tryGem(
  runtime: MinionRuntime,
  { gem_bin = 'gem', user, proxy }: GemPlace,
  args: readonly string[],
): Promise<ToolResult> {
  const run = (env?: Record<string, string>): Promise<ToolResult> =>
    tryTool(runtime, [gem_bin, ...args], { user, proxy, env });
  if (args[0] !== 'list' && args[1] !== '--list') return run();
  return withScratch(user || runtime.runas, (write) =>
    run({ GEMRC: [process.env.GEMRC, write('gemrc', PLAIN_ANSWERS)].filter(Boolean).join(':') }),
  );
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
