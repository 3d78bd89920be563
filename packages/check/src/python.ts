import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pythonFolder } from '@muster/custom';
import { positionFinder } from '@muster/values';
import type { Catalog } from './catalog.ts';
import type { Place, Report } from './report.ts';

// Python is read as text here. Asking python3 would mean starting a program, and importing would run the module.

const STRING_OR_COMMENT = /#.*|("""|''')(?:\\[\s\S]|[^\\])*?\1|"(?:\\[\s\S]|[^\\"\n])*"|'(?:\\[\s\S]|[^\\'\n])*'/g;
const IMPORT = /^([ \t]*)(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(\([^)]*\)|(?:\\\r?\n|[^\n;])+)/gm;

/** With strings and comments blanked, and everything else in its place. */
function codeOf(text: string): string {
  return text.replace(STRING_OR_COMMENT, (part) => part.replace(/[^\n]/g, ' '));
}

function captures(text: string, pattern: RegExp): string[] {
  return Array.from(text.matchAll(pattern), (match) => match[1] ?? '');
}

function importedNames(list: string): string[] {
  return list.split(',').flatMap((item) => /[\w.]+/.exec(item)?.[0] ?? []);
}

/** What a module for Salt offers: the names that it may go by, and its functions. */
export function pythonMembers(text: string, stem: string): { modules: string[]; members: string[]; isOpen: boolean } {
  const code = codeOf(text);
  const virtual = /^def __virtual__.*\r?\n(?:(?:[ \t].*)?\r?\n)*.*/m.exec(text)?.[0] ?? '';
  const aliases = /^__func_alias__\s*=\s*\{[^}]*/m.exec(text)?.[0] ?? '';
  return {
    modules: [
      stem,
      ...captures(text, /^__virtualname__\s*=\s*["'](\w+)/gm),
      ...captures(virtual, /return\s+["'](\w+)["']/g),
    ],
    members: [
      ...captures(code, /^[ \t]*def\s+(\w+)/gm),
      ...captures(code, /^(\w+)\s*=/gm),
      ...captures(aliases, /:\s*["'](\w+)/g),
    ],
    isOpen: /\bglobals\(\)|\bsetattr\(\s*sys\.modules/.test(code),
  };
}

/** The shortest start of a dotted name that Muster's own `salt` package lacks, if there is one. */
function missingPart(name: string): string | undefined {
  const parts = name.split('.');
  for (let length = 2; length <= parts.length; length++) {
    const path = join(pythonFolder(), ...parts.slice(0, length));
    if (existsSync(path) || existsSync(`${path}.py`)) continue;
    const owner = join(path, '..');
    const source = readFileSync(existsSync(`${owner}.py`) ? `${owner}.py` : join(owner, '__init__.py'), 'utf8');
    // Some names are made in a loop or a table, so any mention counts.
    const words = new Set(source.replace(/""".*?"""|#[^\n]*/gs, '').match(/\w+/g));
    return words.has(parts[length - 1] ?? '') ? undefined : parts.slice(0, length).join('.');
  }
  return undefined;
}

/** The execution function that a name under `salt.modules` stands for, as in `modules.py`. */
function functionOf(name: string): string | undefined {
  const [module = '', member] = name.split('.').slice(2);
  const fun = `${module === 'cmdmod' ? 'cmd' : module}.${member}`;
  return member === undefined ? undefined : fun.replace(/^cmd\._(run|run_all)_quiet$/, 'cmd.$1');
}

/** Whether the statement that starts at `offset` is directly in a `try` or an `except`. */
function isGuarded(code: string, offset: number, indentation: string): boolean {
  const isOuter = (line: string): boolean => /\S/.test(line) && line.search(/\S/) < indentation.length;
  return /^\s*(?:try|except)\b/.test(code.slice(0, offset).split('\n').findLast(isOuter) ?? '');
}

/**
 * Reports what the code needs of `salt` that Muster lacks. Without `catalog`, `__salt__` is not the execution functions.
 * With `mayRunInSalt`, a module that fails to load is loaded by the Salt that there is to borrow from.
 */
export function checkPython(text: string, file: string, report: Report, catalog?: Catalog, mayRunInSalt = false): void {
  const code = codeOf(text);
  const positionOf = positionFinder(text);
  const at = (offset: number): Place => ({ file, line: positionOf(offset).line });
  const reported = new Set<string>();
  let runsInSalt = false;
  const need = (name: string, offset: number, mayFail: boolean, isAtLoad = false): void => {
    if (runsInSalt) return;
    const isOfModules = name.startsWith('salt.modules');
    if (isOfModules && !(mayRunInSalt && isAtLoad)) {
      const called = functionOf(name);
      if (called !== undefined && !mayFail) catalog?.function(called, at(offset));
      return;
    }
    const missing = isOfModules ? 'salt.modules' : missingPart(name);
    if (missing === undefined || reported.has(missing)) return;
    reported.add(missing);
    runsInSalt = mayRunInSalt && isAtLoad;
    if (runsInSalt) report.borrowed(at(offset), 'import', `this runs in Salt's Python, since it imports ${missing}`);
    else if (mayFail)
      report.warning(at(offset), 'import', `Muster does not provide ${missing}, which this tries to import`);
    else report.error(at(offset), 'import', `Muster does not provide ${missing}`);
  };

  const others = new Set<string>();
  let importsSalt = false;
  for (const { 1: indentation = '', 2: from, 3: list = '', index } of code.matchAll(IMPORT)) {
    const names =
      from === undefined ? importedNames(list) : [from, ...importedNames(list).map((name) => `${from}.${name}`)];
    for (const name of names) {
      const [top = ''] = name.split('.');
      if (top === 'salt') need(name, index, isGuarded(code, index, indentation), indentation === '');
      else if (top !== '' && top !== '__future__') others.add(top);
      importsSalt ||= top === 'salt' && from === undefined;
    }
  }
  if (importsSalt)
    for (const { 0: name, index } of code.matchAll(/(?<![\w.])salt(?:\.\w+)+/g)) need(name, index, false);

  for (const { 2: name = '', index } of text.matchAll(/__salt__\[\s*(["'])(\w+\.\w+)\1\s*\]/g)) {
    const isProbed = new RegExp(`["']${name}["']\\s+(?:not\\s+)?in\\s+__salt__`).test(text);
    if (code[index] === '_' && !isProbed) catalog?.function(name, at(index));
  }
  const imports = others.size > 0 ? `, and whether the machine's python3 has ${[...others].sort().join(', ')}` : '';
  report.unchecked({ file, line: 1 }, 'import', `Python's syntax, what the code computes${imports}`);
}
