import { readFileSync } from 'node:fs';
import { posix } from 'node:path';
import {
  complaintOf,
  describeToolRoute,
  ExecutionError,
  guardedUrl,
  operand,
  proxyPolicy,
  type ScratchWriter,
  type ToolResult,
  valued,
  when,
  withoutCredentials,
  withScratch,
} from '@muster/host';
import { type MinionRuntime, type Observer, parseSource } from '@muster/runtime';
import type { PipInstall } from './parameters.ts';
import { queryPip, tryPip } from './program.ts';

export interface PipResult extends ToolResult {
  /** Why an index could not be read. pip may still end with status 0, and call what is installed the newest. */
  readonly unreachable: string | undefined;
  /** It has every message, however quiet pip was told to be. */
  readonly log: string;
  /** What `--report` wrote, after a dry run. */
  readonly report: string | undefined;
}

/** Copies a requirements file from the file server, with those that it includes by relative paths. */
async function fetchRequirements(
  runtime: Observer,
  source: string,
  saltenv: string | undefined,
  write: ScratchWriter,
): Promise<string> {
  const first = source.startsWith('salt://') ? parseSource(runtime, source, saltenv) : undefined;
  if (first?.kind !== 'salt') return guardedUrl(runtime, source);
  const paths = new Set([first.path]);
  const copies: string[] = [];
  for (const path of paths) {
    const contents = await runtime.services.files.read(path, first.saltenv);
    if (!contents)
      throw new ExecutionError(`the requirements file salt://${path} is not in the environment ${first.saltenv}`);
    copies.push(write(posix.join('tree', first.saltenv, path), contents));
    for (const [, nested = ''] of contents
      .toString()
      .matchAll(/^\s*(?:-[rc]|--requirement|--constraint)[\s=]*([^\s/][^\s:]*)(?:\s|$)/gm)) {
      paths.add(posix.join(posix.dirname(path), nested));
    }
  }
  return copies[0] ?? source;
}

/** URLs may hold passwords, so they travel in the environment. */
function indexVariables(
  runtime: Observer,
  { index_url, extra_index_url, find_links }: PipInstall,
): Record<string, string> {
  const variables = {
    PIP_INDEX_URL: index_url,
    PIP_EXTRA_INDEX_URL: extra_index_url.join(' '),
    PIP_FIND_LINKS: find_links.filter(isRemote).join(' '),
  };
  return Object.fromEntries(
    Object.entries(variables).flatMap(([name, value]) => (value ? [[name, guardedUrl(runtime, value)]] : [])),
  );
}

function isRemote(link: string): boolean {
  return /^https?:/.test(link);
}

function optionWords(runtime: Observer, options: PipInstall): string[] {
  const each = (option: string, values: readonly string[]): string[] => values.flatMap((value) => [option, value]);
  return [
    // An empty one overrides pip.conf, and leaves the choice to the variables that the policy sets.
    ...when(proxyPolicy(runtime, options.proxy) !== undefined, '--proxy='),
    ...valued('--timeout', options.timeout || undefined),
    ...each(
      '--find-links',
      options.find_links.filter((link) => !isRemote(link)),
    ),
    ...when(options.no_index, '--no-index'),
    ...each('--trusted-host', options.trusted_host),
    ...valued('--cert', options.cert),
    ...when(options.upgrade, '--upgrade'),
    ...when(options.force_reinstall, '--force-reinstall'),
    ...when(options.ignore_installed, '--ignore-installed'),
    ...when(options.pre_releases, '--pre'),
    ...when(options.no_deps, '--no-deps'),
    ...each('--no-binary', options.no_binary),
    ...valued('--target', options.target),
    ...valued('--src', options.source),
    ...valued('--exists-action', options.exists_action),
    ...when(options.no_cache_dir, '--no-cache-dir'),
    ...valued('--cache-dir', options.download_cache ?? options.cache_dir),
    ...each('--global-option', options.global_options),
    ...each('--install-option', options.install_options),
    ...each('--editable', options.editable),
    ...options.extra_args,
  ];
}

/** pip mentions an index that it skips only in its log. A 404 is an answer: that index lacks the package. */
function unreachableIndex(runtime: Observer, log: string, proxy: string | undefined): string | undefined {
  for (const [, url = '', reason = ''] of log.matchAll(/Could not fetch URL (https?:\S+): (.*) - skipping$/gm)) {
    if (reason.startsWith('404') || !URL.canParse(url)) continue;
    return withoutCredentials(
      `${url} could not be fetched ${describeToolRoute(runtime, new URL(url), 'pip', proxy)}: ${reason}`,
    );
  }
  return undefined;
}

function startInstall(
  start: (args: readonly string[], env: Record<string, string>) => Promise<ToolResult>,
  runtime: Observer,
  options: PipInstall,
  packages: readonly string[],
  extra: readonly string[],
): Promise<PipResult> {
  return withScratch(options.user ?? runtime.runas, async (write) => {
    const log = write('log', '');
    const report = extra.includes('--dry-run') ? write('report.json', '') : undefined;
    // Even a dry run checks editable packages out. With a file in the place of their folder, it cannot.
    const checkouts = report && write('src', '');
    const files: string[] = [];
    for (const source of options.requirements)
      files.push(await fetchRequirements(runtime, source, options.saltenv, write));
    const isSecret = (spec: string): boolean => withoutCredentials(spec) !== spec;
    const secret = packages.filter(isSecret).map((spec) => guardedUrl(runtime, operand(spec, 'package')));
    if (secret.length > 0) files.push(write('packages.txt', secret.join('\n')));
    const args = [
      ...['install', '--log', log, ...optionWords(runtime, options), ...extra],
      ...valued('--report', report),
      ...valued('--src', checkouts),
      ...files.flatMap((file) => ['--requirement', file]),
      ...packages.filter((spec) => !isSecret(spec)).map((spec) => operand(spec, 'package')),
    ];
    const result = await start(args, indexVariables(runtime, options));
    const logged = readFileSync(log, 'utf8');
    const unreachable = unreachableIndex(runtime, logged, options.proxy);
    return { ...result, unreachable, log: logged, report: report && readFileSync(report, 'utf8') };
  });
}

export async function pipInstall(
  runtime: MinionRuntime,
  options: PipInstall,
  packages: readonly string[],
): Promise<PipResult> {
  const result = await startInstall((args, env) => tryPip(runtime, options, args, env), runtime, options, packages, []);
  if (options.log) await runtime.host.fs.promises.appendFile(options.log, result.log);
  return result;
}

/** For a `pip install` that installs nothing: a dry run, or one that cannot succeed. */
export function probeInstall(
  runtime: Observer,
  options: PipInstall,
  packages: readonly string[],
  extra: readonly string[],
): Promise<PipResult> {
  return startInstall((args, env) => queryPip(runtime, options, args, env), runtime, options, packages, extra);
}

export function pipFailure(result: PipResult): ExecutionError {
  return new ExecutionError(result.unreachable ?? `pip failed: ${complaintOf(result)}`);
}

/** The versions that pip could install. Every pip lists them when it is asked for one that cannot exist. */
export async function availableVersions(runtime: Observer, options: PipInstall, name: string): Promise<string[]> {
  const asking = { ...options, requirements: [], editable: [] };
  const result = await probeInstall(runtime, asking, [`${name}==99999!0`], ['--no-deps', '--retries=1']);
  const listed = /\(from versions: (.*)\)/.exec(result.log)?.[1];
  if (result.unreachable || listed === undefined) throw pipFailure(result);
  return listed.split(', ').filter((version) => version !== '' && version !== 'none');
}
