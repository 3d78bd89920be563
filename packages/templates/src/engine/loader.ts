import { posix } from 'node:path';
import type { TemplateContext, TemplateSource } from '../context.ts';
import { fail } from '../errors.ts';
import { fileVariables } from '../path-variables.ts';
import { after, type Pending } from '../pending.ts';
import type { Datum } from '../python/datum.ts';
import type { JinjaOptions } from '../syntax/options.ts';
import { compileTemplate } from './compile.ts';
import { GLOBALS, showContext, stackGlobals } from './globals.ts';
import type { Run } from './run.ts';
import { SaltFunctions } from './salt-functions.ts';
import type { CompiledTemplate, Loader } from './scope.ts';

export function withoutByteOrderMark(text: string): string {
  return text.startsWith('\ufeff') ? text.slice(1) : text;
}

function leavesTree(path: string): boolean {
  return path === '..' || path.startsWith('../');
}

/** Asks for each file of the tree once in a render. */
export class TreeLoader implements Loader {
  readonly modules = new Map<TemplateSource, Datum>();
  readonly variables: Map<string, Datum>;
  private readonly sources = new Map<string, TemplateSource | undefined>();
  private readonly templates = new Map<TemplateSource, CompiledTemplate>();

  constructor(
    private readonly context: TemplateContext,
    private readonly options: JinjaOptions,
  ) {
    const salt = new SaltFunctions(context.functions);
    this.variables = new Map<string, Datum>([
      ...GLOBALS(),
      ['salt', salt],
      ...(context.stackFile === undefined ? [] : stackGlobals(context.stackFile, salt)),
      ['show_full_context', showContext(context.variables)],
      ...context.variables,
    ]);
  }

  private read(path: string, run: Run): Pending<TemplateSource | undefined> {
    if (this.sources.has(path)) return this.sources.get(path);
    return run.wait(this.context.load(path)).then((text) => {
      const source = text === undefined ? undefined : { path, text: withoutByteOrderMark(text) };
      this.sources.set(path, source);
      return source;
    });
  }

  find(given: string, run: Run): Pending<TemplateSource | undefined> {
    // An absolute path within a root is another way to name a file of the tree.
    const root = this.context.roots?.find((folder) => given.startsWith(posix.join(folder, '/')));
    const name = root === undefined ? given : posix.relative(root, given);
    const isRelative = /^\.\.?\//.test(name);
    // A template that is no file of the tree, or has been moved, still has the `tpldir` that its caller gave it.
    const folders = isRelative ? [posix.dirname(run.source.path), this.variables.get('tpldir')] : ['.'];
    const [first, second] = folders
      .filter((folder) => typeof folder === 'string')
      .map((folder) => posix.join(folder, name))
      .filter((path) => !leavesTree(path) && !path.startsWith('/'));
    if (first === undefined) return fail(`the template '${given}' is outside the tree`);
    if (name.startsWith('/')) return undefined;
    return after(
      this.read(first, run),
      (source) => source ?? (second === undefined ? undefined : this.read(second, run)),
    );
  }

  compile(source: TemplateSource): CompiledTemplate {
    const template = this.templates.get(source) ?? compileTemplate(source.text, this.options);
    this.templates.set(source, template);
    return template;
  }

  variablesFor({ path }: TemplateSource): Map<string, Datum> {
    return new Map([...this.variables, ...fileVariables(path)]);
  }
}
