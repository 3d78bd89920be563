import type { TemplateSource } from '../context.ts';
import type { Pending } from '../pending.ts';
import type { Datum } from '../python/datum.ts';
import type { Run } from './run.ts';

export type Evaluate<Result = Datum> = (scope: Scope) => Pending<Result>;
/** What a statement asks of the loop around it. */
export type Jump = 'break' | 'continue' | undefined;
export type Execute = Evaluate<Jump>;

export interface CompiledBlock {
  readonly body: Execute;
  readonly isRequired: boolean;
}

/** Holds nothing of any one render, so that it can be kept for the next. */
export interface CompiledTemplate {
  readonly body: Execute;
  readonly blocks: ReadonlyMap<string, CompiledBlock>;
}

/** Finds the templates of one render. */
export interface Loader {
  /** The file that `name` means where `run` now is. */
  find(name: string, run: Run): Pending<TemplateSource | undefined>;
  compile(source: TemplateSource): CompiledTemplate;
  /** All that a file sees when it is imported or included without context. */
  variablesFor(source: TemplateSource): Map<string, Datum>;
  /** The imports without context, which are run only once. */
  readonly modules: Map<TemplateSource, Datum>;
}

/** A template being rendered, together with those that it extends. */
export interface Page {
  /** The definitions of each block, the child's first. */
  readonly blocks: Map<string, (CompiledBlock & { readonly source: TemplateSource })[]>;
  parent?: TemplateSource | undefined;
  top?: Scope;
}

export class Scope {
  /** The variables that `import` made, which a module does not pass on. */
  private imported: Set<string> | undefined;

  constructor(
    readonly run: Run<Loader>,
    readonly page: Page,
    readonly escapes: boolean,
    private readonly outer?: Scope,
    private readonly variables = new Map<string, Datum>(),
  ) {}

  inner(escapes = this.escapes): Scope {
    return new Scope(this.run, this.page, escapes, this);
  }

  get(name: string): Datum | undefined {
    for (let scope: Scope | undefined = this; scope; scope = scope.outer) {
      const value = scope.variables.get(name);
      if (value !== undefined) return value;
    }
    return undefined;
  }

  set(name: string, value: Datum): void {
    this.variables.set(name, value);
    this.imported?.delete(name);
  }

  setImported(name: string, value: Datum): void {
    this.variables.set(name, value);
    this.imported ??= new Set();
    this.imported.add(name);
  }

  exported(name: string): Datum | undefined {
    return name.startsWith('_') || this.imported?.has(name) ? undefined : this.variables.get(name);
  }

  /** Every variable in sight, as it is now. */
  snapshot(): Map<string, Datum> {
    const all = this.outer?.snapshot() ?? new Map<string, Datum>();
    for (const [name, value] of this.variables) all.set(name, value);
    return all;
  }
}
