import type { TemplateSource } from '../context.ts';
import { fail } from '../errors.ts';
import { after, type Pending } from '../pending.ts';
import { asText } from '../python/convert.ts';
import { type Datum, TemplateObject, Undefined } from '../python/datum.ts';
import type { NodeOf } from '../syntax/tree.ts';
import { readDocument } from './documents.ts';
import { applying, compileExpression } from './expressions.ts';
import { Output } from './output.ts';
import { extend, renderPage } from './page.ts';
import type { Run } from './run.ts';
import type { Execute, Loader, Scope } from './scope.ts';

/** An imported template: its top-level variables and macros, and its text. */
class Module extends TemplateObject {
  readonly typeName = 'module';

  constructor(
    readonly source: TemplateSource,
    readonly output: Output,
    private readonly top: Scope,
  ) {
    super();
  }

  override attribute(name: string): Datum | undefined {
    return this.top.exported(name);
  }

  override text(): string {
    return this.output.text;
  }

  override plain(): string {
    return this.output.text;
  }
}

function findFirst([name, ...others]: readonly string[], run: Run<Loader>): Pending<TemplateSource | undefined> {
  return name === undefined
    ? undefined
    : after(run.loader.find(name, run), (source) => source ?? findFirst(others, run));
}

/** A list names several files, of which the first that exists is used. */
function namesIn(reference: Datum): string[] {
  return Array.isArray(reference)
    ? reference.filter((name) => !(name instanceof Undefined)).map(asText)
    : [asText(reference)];
}

function findRequired(reference: Datum, run: Run<Loader>): Pending<TemplateSource> {
  const names = namesIn(reference);
  return after(
    findFirst(names, run),
    (source) => source ?? fail(`the template '${names.join("' or '")}' does not exist`),
  );
}

function importModule(reference: Datum, withContext: boolean, scope: Scope): Pending<Module> {
  const { run } = scope;
  const { loader } = run;
  return after(findRequired(reference, run), (source) => {
    const known = withContext ? undefined : loader.modules.get(source);
    if (known instanceof Module) return known;
    const output = new Output(true, run.output.isYaml);
    const variables = withContext ? scope.snapshot() : loader.variablesFor(source);
    const top = run.within(source, 'imported from', () =>
      run.writingTo(output, () => renderPage(loader.compile(source), run, variables)),
    );
    return after(top, (exports) => {
      const module = new Module(source, output, exports);
      if (!withContext) loader.modules.set(source, module);
      return module;
    });
  });
}

export function compileImport({ template, target, format, withContext, lineno }: NodeOf<'Import'>): Execute {
  return applying(compileExpression(template), lineno, (reference, scope) =>
    after(importModule(reference, withContext, scope), (module): undefined => {
      const { source, output } = module;
      if (format === null) scope.setImported(target, module);
      else if (format === 'text') scope.set(target, output.text);
      else {
        const callers = [...scope.run.callers, { source: scope.run.source, line: lineno, action: 'imported from' }];
        scope.set(target, readDocument(format, output.text, source, { origins: output, callers }));
      }
    }),
  );
}

export function compileFromImport({ template, names, withContext, lineno }: NodeOf<'FromImport'>): Execute {
  return applying(compileExpression(template), lineno, (reference, scope) =>
    after(importModule(reference, withContext, scope), (module): undefined => {
      for (const [name, alias] of names) {
        const value = module.attribute(name);
        scope.setImported(
          alias,
          value === undefined ? scope.run.missing(`${module.source.path} does not define '${name}'`) : value,
        );
      }
    }),
  );
}

export function compileInclude({ template, ignoreMissing, withContext, lineno }: NodeOf<'Include'>): Execute {
  return applying(compileExpression(template), lineno, (reference, scope) => {
    const { run } = scope;
    return after(ignoreMissing ? findFirst(namesIn(reference), run) : findRequired(reference, run), (source) => {
      if (!source || run.output.isMuted) return undefined;
      const outer = withContext ? scope : run.loader.variablesFor(source);
      return after(
        run.within(source, 'included from', () => renderPage(run.loader.compile(source), run, outer)),
        () => undefined,
      );
    });
  });
}

export function compileExtends({ template, lineno }: NodeOf<'Extends'>): Execute {
  return applying(compileExpression(template), lineno, (reference, scope) =>
    after(findRequired(reference, scope.run), (parent) => extend(parent, scope)),
  );
}
