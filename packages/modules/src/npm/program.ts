import {
  complaintOf,
  describeToolRoute,
  ExecutionError,
  guardedUrl,
  observed,
  operand,
  proxyPolicy,
  type ToolOptions,
  type ToolResult,
  tryQuery,
  tryTool,
} from '@muster/host';
import type { MinionRuntime, Observer } from '@muster/runtime';

export interface NpmPlace {
  /** A project's folder. Without one, packages are global. */
  readonly dir?: string | undefined;
  readonly user?: string | undefined;
  readonly registry?: string | undefined;
  readonly env?: Record<string, string> | undefined;
  readonly proxy?: string | undefined;
}

export interface NpmPackage {
  readonly version?: string;
  readonly resolved?: string;
}

/** .npmrc could otherwise silence npm, change the form of its answers, or keep it from installing. */
const OVERRIDES = ['--loglevel=error', '--no-parseable', '--no-package-lock-only', '--no-dry-run'];

function invocation(
  runtime: Observer,
  place: NpmPlace,
  command: readonly string[],
  packages: readonly string[] = [],
): [argv: string[], options: ToolOptions] {
  const operands = packages.map((name) => guardedUrl(runtime, operand(name, 'package')));
  const { dir, user, registry, proxy } = place;
  const policy = proxyPolicy(runtime, proxy);
  // These outrank .npmrc, which the usual variables do not.
  const routing = policy && {
    npm_config_proxy: policy.http?.href,
    npm_config_https_proxy: policy.https?.href,
    npm_config_noproxy: policy.exceptions.join(',') || undefined,
  };
  const env = {
    npm_config_update_notifier: 'false',
    ...routing,
    ...(registry && { npm_config_registry: guardedUrl(runtime, registry) }),
    ...place.env,
  };
  const scope = dir ? ['--prefix', dir, '--no-global', '--location=project'] : ['--global'];
  return [['npm', ...scope, ...OVERRIDES, ...command, ...operands], { cwd: dir || undefined, user, proxy, env }];
}

function outputOf(runtime: Observer, place: NpmPlace, command: readonly string[], result: ToolResult): string {
  if (result.retcode === 0) return result.stdout;
  const url = /(?:request to|GET) (https?:\S+)/.exec(result.stderr)?.[1] ?? place.registry;
  const route =
    url && URL.canParse(url)
      ? ` for ${new URL(url).origin}, tried ${describeToolRoute(runtime, new URL(url), 'npm', place.proxy)}`
      : '';
  throw new ExecutionError(`npm ${command[0]} failed${route}: ${complaintOf(result)}`);
}

export async function runNpm(
  runtime: MinionRuntime,
  place: NpmPlace,
  command: readonly string[],
  packages?: readonly string[],
): Promise<string> {
  return outputOf(runtime, place, command, await tryTool(runtime, ...invocation(runtime, place, command, packages)));
}

/** For a command that writes nothing but npm's own cache and logs. */
export async function askNpm(
  runtime: Observer,
  place: NpmPlace,
  command: readonly string[],
  packages?: readonly string[],
): Promise<string> {
  return outputOf(runtime, place, command, await tryQuery(runtime, ...invocation(runtime, place, command, packages)));
}

interface Listing {
  readonly dependencies?: Record<string, NpmPackage>;
  readonly error?: { readonly code?: string };
}

export function npmPackages(runtime: Observer, place: NpmPlace, depth = 0): Promise<Map<string, NpmPackage>> {
  return observed(runtime, JSON.stringify(['npm', place.dir, place.user, place.env, depth]), async () => {
    const everything = ['--no-link', '--include=dev', '--include=optional', '--include=peer'];
    const command = ['ls', '--json', `--depth=${depth}`, ...everything];
    const result = await tryQuery(runtime, ...invocation(runtime, place, command));
    const listing = result.stdout.trimStart().startsWith('{') ? (JSON.parse(result.stdout) as Listing) : undefined;
    // It fails for any flaw in the tree and still lists what is there, and for a prefix that does not exist yet.
    if (!listing || !['ELSPROBLEMS', 'ENOENT', undefined].includes(listing.error?.code))
      throw new ExecutionError(`npm ls failed: ${complaintOf(result)}`);
    return new Map(Object.entries(listing.dependencies ?? {}).filter(([, { version }]) => version !== undefined));
  });
}

export const NPM_INSTALL: readonly string[] = ['install', '--json', '--no-audit', '--no-fund'];

/** Whether the summary of an install, or of its dry run, counts any change. */
export function npmChanged(summary: string): boolean {
  const counts = [...summary.matchAll(/"(?:added|removed|changed)": (\d+)/g)];
  if (counts.length === 0) throw new ExecutionError('npm did not say what it would install');
  return counts.some(([, count]) => count !== '0');
}
