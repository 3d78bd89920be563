import type { TemplateSource } from '../context.ts';
import { fail } from '../errors.ts';
import { after, type Pending } from '../pending.ts';
import { type Datum, TemplateObject } from '../python/datum.ts';
import { rendered } from './macro.ts';
import type { Run } from './run.ts';
import { type CompiledTemplate, type Loader, type Page, Scope } from './scope.ts';

/** One definition of a block, as `super` and `self.name` give it. `level` counts from the child towards its parents. */
class BlockReference extends TemplateObject {
  readonly typeName = 'block';

  constructor(
    private readonly name: string,
    private readonly level: number,
    private readonly scope: Scope,
  ) {
    super();
  }

  override attribute(name: string): Datum | undefined {
    return name === 'super' ? referenceTo(this.name, this.level + 1, this.scope) : undefined;
  }

  override call(): Pending<Datum> {
    const text = this.scope.run.capture(() => renderBlock(this.name, this.level, this.scope));
    return after(text, (result) => rendered(result, this.scope));
  }
}

function referenceTo(name: string, level: number, scope: Scope): Datum {
  const exists = scope.page.blocks.get(name)?.[level] !== undefined;
  return exists ? new BlockReference(name, level, scope) : scope.run.missing(`there is no block '${name}' to call`);
}

/** The `self` variable. */
class Blocks extends TemplateObject {
  readonly typeName = 'template';

  constructor(private readonly top: Scope) {
    super();
  }

  override attribute(name: string): Datum {
    return referenceTo(name, 0, this.top);
  }
}

export function renderBlock(name: string, level: number, outer: Scope): Pending<unknown> {
  const block = outer.page.blocks.get(name)?.[level];
  if (!block || (block.isRequired && level === 0)) return fail(`the required block '${name}' is not defined`);
  const scope = outer.inner();
  scope.set('super', referenceTo(name, level + 1, outer));
  return outer.run.within(block.source, `in the block '${name}' of`, () => block.body(scope));
}

function renderWithParents({ body, blocks }: CompiledTemplate, top: Scope): Pending<unknown> {
  const { run, page } = top;
  for (const [name, block] of blocks)
    page.blocks.set(name, [...(page.blocks.get(name) ?? []), { ...block, source: run.source }]);
  return after(body(top), () => {
    const { parent } = page;
    if (!parent) return undefined;
    page.parent = undefined;
    run.output.isMuted = false;
    return run.within(parent, 'extended by', () => renderWithParents(run.loader.compile(parent), top));
  });
}

/** Renders a template in sight of `outer`, and gives the scope that holds its top-level variables. */
export function renderPage(
  template: CompiledTemplate,
  run: Run<Loader>,
  outer: Scope | Map<string, Datum>,
): Pending<Scope> {
  const page: Page = { blocks: new Map() };
  const { autoescape } = run.options;
  const top = new Scope(
    run,
    page,
    autoescape,
    outer instanceof Scope ? outer : new Scope(run, page, autoescape, undefined, outer),
  );
  page.top = top;
  top.setImported('self', new Blocks(top));
  return after(renderWithParents(template, top), () => top);
}

export function extend(parent: TemplateSource, { page, run }: Scope): undefined {
  if (page.parent) fail('a template can extend only one other');
  page.parent = parent;
  run.output.isMuted = true;
}
