import { statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { pluginFiles } from '@muster/config';
import { CUSTOM_KINDS, transpile } from '@muster/custom';
import { type Dict, messageOf } from '@muster/values';
import type { Catalog } from './catalog.ts';
import { isPluginFolder, type PluginFolder, type Plugins } from './plugins.ts';
import { checkPython, pythonMembers } from './python.ts';
import type { Report } from './report.ts';
import { Tree } from './tree.ts';

const CUSTOM_FILE = /^_([a-z]+)\/(.+)\.(py|[mc]?[jt]s)$/;

function checkScript(text: string, file: string, report: Report): void {
  try {
    transpile(text, file);
  } catch (error) {
    const line = Number(/\((\d+):\d+\)$/.exec(messageOf(error))?.[1] ?? 1);
    report.error({ file, line }, 'syntax', messageOf(error).replace(`Error transforming ${file}: `, ''));
  }
}

/** `path` is within the folder of its kind, and has no ending. */
function definePlugin(plugins: Plugins, kind: PluginFolder, path: string, text: string, isPython: boolean): void {
  const [stem = ''] = path.split('/');
  if (stem.startsWith('_')) return;
  if (!isPython) {
    const names = Array.from(text.matchAll(/\bname:\s*["'`](\w+)["'`]/g), ([, name = '']) => name);
    for (const name of names.length > 0 ? names : [stem]) plugins.define(kind, name, text.match(/\w+/g) ?? []);
    return;
  }
  const { modules, members, isOpen } = pythonMembers(text, stem);
  for (const name of modules) plugins.define(kind, name, isOpen ? undefined : members);
}

/** The same for the plug-ins in folders such as `engines_dirs`, which go by their files' names. */
export function checkPlacedPlugins(opts: Dict, plugins: Plugins, report: Report): void {
  for (const kind of ['beacons', 'engines', 'pillar', 'returners', 'sdb'] as const) {
    for (const { name, path } of pluginFiles(opts, kind)) {
      const isPackage = statSync(path, { throwIfNoEntry: false })?.isDirectory();
      const file = isPackage ? join(path, '__init__.py') : path;
      const text = new Tree(report, false).read({ saltenv: '', path: file, file })?.text ?? '';
      const { members, isOpen } = pythonMembers(text, name);
      plugins.define(kind, name, file.endsWith('.py') && !isOpen && !isPackage ? members : undefined);
      if (file.endsWith('.py')) checkPython(text, file, report);
      else checkScript(text, file, report);
    }
  }
}

/** Adds what the tree's own modules define to the catalog, then checks what they need. None is loaded. */
export function checkCustomModules(tree: Tree, catalog: Catalog, report: Report): void {
  const synced: readonly string[] = [...CUSTOM_KINDS, 'utils'];
  const python: { text: string; file: string; kind: string }[] = [];
  for (const entry of tree.files()) {
    const [, kind, name = '', extension] = CUSTOM_FILE.exec(entry.path) ?? [];
    if (kind === undefined) continue;
    const { file } = entry;
    if (!synced.includes(kind)) {
      report.warning({ file, line: 1 }, 'module', `modules in _${kind} are not loaded`);
      continue;
    }
    const text = tree.read(entry)?.text ?? '';
    const defined = kind === 'modules' ? catalog.custom.function : kind === 'states' ? catalog.custom.state : undefined;
    if (isPluginFolder(kind)) definePlugin(catalog.plugins, kind, name, text, extension === 'py');
    if (extension === 'py') {
      python.push({ text, file, kind });
      const { modules, members, isOpen } = pythonMembers(text, name.replace(/\/.*/s, ''));
      for (const module of defined ? modules : []) {
        for (const member of members) defined?.add(`${module}.${member}`);
        if (isOpen) catalog.openModules.add(module);
      }
    } else {
      checkScript(text, file, report);
      for (const [, member = ''] of text.matchAll(/\bname:\s*["'`](\w+\.\w+)["'`]/g)) defined?.add(member);
      if (defined && /\bname:\s*(?:`[^`]*\$\{|\w)(?!\.)/.test(text)) catalog.openModules.add(posix.basename(name));
    }
  }
  const mayRunInSalt = catalog.borrowing.python !== undefined;
  for (const { text, file, kind } of python)
    checkPython(text, file, report, kind === 'runners' ? undefined : catalog, mayRunInSalt);
}
