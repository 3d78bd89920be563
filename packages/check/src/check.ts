import { existsSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import {
  allPillarRemotes,
  backendName,
  defaultTreeOptions,
  findPaths,
  hasLocalTrees,
  type MasterConfig,
  mainFilePath,
  type TreeOptions,
} from '@muster/config';
import { builtinTables } from '@muster/modules';
import { SERVE_ALL, topFileOf } from '@muster/trees';
import { MusterError } from '@muster/values';
import { Borrowing } from './borrowing.ts';
import { Catalog } from './catalog.ts';
import { checkConfiguration, hasConfiguration } from './configuration.ts';
import { checkCustomModules, checkPlacedPlugins } from './custom.ts';
import { checkIncludes, checkTop } from './includes.ts';
import { noteConfiguredPlugins, notePillarPlugins } from './plugin-uses.ts';
import { Plugins } from './plugins.ts';
import { type CheckResult, type Place, Report } from './report.ts';
import { Requisites } from './requisites.ts';
import { Sources } from './sources.ts';
import { StateFile } from './states.ts';
import { Tree } from './tree.ts';

export interface CheckRequest {
  readonly configDir: string | undefined;
  /** With any of these two, the configuration's roots are not read. Nor is the configuration, without `configDir`. */
  readonly stateFolders: readonly string[];
  readonly pillarFolders: readonly string[];
  /** In place of the configuration's `salt_python`. */
  readonly saltPython?: string | undefined;
}

function checkTree(sources: Sources, isPillar: boolean): void {
  const requisites = new Requisites();
  const files = sources.tree.files();
  for (const entry of files.filter(({ path }) => path.endsWith('.sls'))) {
    const isTop = entry.path === topFileOf(sources.config) || entry.path === 'top.sls';
    if (!isTop && !isPillar) new StateFile(entry, sources, requisites).check();
    else {
      for (const outline of sources.sls(entry)?.parts ?? []) {
        if (isTop) checkTop(sources, outline, isPillar);
        else {
          checkIncludes(sources, entry, outline, true);
          notePillarPlugins(sources.catalog.plugins, outline);
        }
      }
    }
  }
  // These are often named by an expression, so nothing above has led to them.
  for (const entry of files) if (/\.(?:jinja2?|j2)$/.test(entry.path)) sources.template(entry);
  requisites.check(sources);
}

/** Those that are given by a path. One in `salt://` is among the states. */
function checkReactorFiles(sources: Sources, { reactor, conf_file }: MasterConfig): void {
  const inTree = new Set(sources.tree.files().map(({ file }) => file));
  for (const pattern of new Set(reactor.flatMap(({ files }) => files).filter((file) => file.startsWith('/')))) {
    const files = findPaths('/', pattern).filter((file) => existsSync(file));
    if (files.length === 0)
      sources.report.unchecked(
        { file: conf_file, line: 1 },
        'config',
        `the reactor file ${pattern}, which is not here`,
      );
    for (const file of files.filter((each) => !inTree.has(each)))
      new StateFile({ saltenv: 'base', path: basename(file), file }, sources, new Requisites()).check();
  }
}

interface Checking {
  readonly report: Report;
  readonly plugins: Plugins;
  readonly borrowing: Borrowing;
  readonly master: MasterConfig | undefined;
}

async function checkTrees(
  config: TreeOptions,
  origin: Place,
  { report, plugins, borrowing, master }: Checking,
): Promise<void> {
  const hasGitfs = config.fileserver_backend.some((name) => backendName(name) === 'gitfs');
  if (hasGitfs) report.unchecked(origin, 'config', 'the files of gitfs_remotes: give a checkout as a folder');
  if (allPillarRemotes(config).length > 0)
    report.unchecked(origin, 'config', 'the pillar in git: give a checkout with --pillar');
  const pillarFolders = [...config.pillar_roots.values()].flat().map((folder) => resolve(folder));
  const states = await new Tree(report, hasGitfs).load(config.file_roots, config, pillarFolders);
  const pillar = await new Tree(report, false).load(config.pillar_roots, SERVE_ALL);
  for (const [saltenv, folders] of config.file_roots) {
    if (!states.files().some((file) => file.saltenv === saltenv))
      report.warning(origin, 'config', `there are no files to check in ${folders.join(', ')}`);
  }
  const catalog = new Catalog(report, plugins, borrowing);
  plugins.seen = hasGitfs || plugins.seen === 'part' ? 'part' : 'all';
  checkCustomModules(states, catalog, report);
  const sources = new Sources(states, config, catalog, report);
  checkTree(sources, false);
  if (master) checkReactorFiles(sources, master);
  checkTree(new Sources(pillar, config, catalog, report), true);
}

/** Reads no other option, since one whose `sdb://` reference failed would throw. */
function treeOptionsOf(config: TreeOptions | undefined): TreeOptions {
  const defaults = defaultTreeOptions();
  const names = Object.keys(defaults) as (keyof TreeOptions)[];
  return { ...defaults, ...(config && Object.fromEntries(names.map((name) => [name, config[name]]))) };
}

/** Finds what Muster would not support in a Salt setup. It only reads: nothing of the trees is rendered, loaded or run. */
export async function checkSetup({
  configDir,
  stateFolders,
  pillarFolders,
  saltPython,
}: CheckRequest): Promise<CheckResult> {
  const report = new Report();
  const hasFolders = stateFolders.length + pillarFolders.length > 0;
  const readsConfiguration = configDir !== undefined || !hasFolders;
  const roles = (['master', 'minion'] as const).filter(
    (role) => readsConfiguration && hasConfiguration(role, configDir),
  );
  if (readsConfiguration && roles.length === 0) {
    const files = `${mainFilePath('master', configDir)} nor ${mainFilePath('minion', configDir)}`;
    throw new MusterError('USAGE', `there is neither ${files}: give a configuration with -c, or a folder of states`);
  }
  const configs = roles.flatMap((role) => checkConfiguration(role, configDir, report) ?? []);
  const borrowing = new Borrowing(report, saltPython ?? configs.findLast((each) => each.salt_python)?.salt_python);
  const plugins = new Plugins(report, borrowing);
  const master = configs.find((config): config is MasterConfig => !('id_is_new' in config));
  for (const config of configs) {
    checkPlacedPlugins(config.opts, plugins, report);
    const role = config === master ? 'master' : 'minion';
    noteConfiguredPlugins(plugins, role, config, !('id_is_new' in config) || hasLocalTrees(config));
  }
  if (hasFolders) {
    const rootsOf = (folders: readonly string[]) => new Map(folders.length > 0 ? [['base', [...folders]]] : []);
    const config = {
      ...treeOptionsOf(configs[0]),
      file_roots: rootsOf(stateFolders),
      pillar_roots: rootsOf(pillarFolders),
    };
    await checkTrees(
      config,
      { file: resolve(stateFolders[0] ?? '.'), line: 1 },
      { report, plugins, borrowing, master },
    );
  } else {
    for (const config of configs) {
      const origin = { file: config.conf_file, line: 1 };
      if (!('id_is_new' in config) || hasLocalTrees(config))
        await checkTrees(config, origin, {
          report,
          plugins,
          borrowing,
          master: config === master ? master : undefined,
        });
      else if (!roles.includes('master'))
        report.unchecked(origin, 'config', "the trees, which are on this minion's master");
    }
  }
  plugins.finish();
  borrowing.finish(builtinTables().functions.keys());
  return report.result();
}
