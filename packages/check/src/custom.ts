import { posix } from 'node:path';
import { CUSTOM_KINDS, transpile } from '@muster/custom';
import { messageOf } from '@muster/values';
import type { Catalog } from './catalog.ts';
import { checkPython, pythonMembers } from './python.ts';
import type { Report } from './report.ts';
import type { Tree } from './tree.ts';

const CUSTOM_FILE = /^_([a-z]+)\/(.+)\.(py|[mc]?[jt]s)$/;

function checkScript(text: string, file: string, report: Report): void {
  try {
    transpile(text, file);
  } catch (error) {
    const line = Number(/\((\d+):\d+\)$/.exec(messageOf(error))?.[1] ?? 1);
    report.error({ file, line }, 'syntax', messageOf(error).replace(`Error transforming ${file}: `, ''));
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
  for (const { text, file, kind } of python) checkPython(text, file, report, kind === 'runners' ? undefined : catalog);
}
