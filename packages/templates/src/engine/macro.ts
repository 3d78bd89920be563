import type { TemplateSource } from '../context.ts';
import { fail } from '../errors.ts';
import { after, mapInOrder, type Pending } from '../pending.ts';
import { type Datum, type Keywords, Markup, TemplateObject, tupleOf } from '../python/datum.ts';
import type { MacroDefinition } from '../syntax/tree.ts';
import { compileExpression } from './expressions.ts';
import type { Evaluate, Execute, Scope } from './scope.ts';

interface Parameter {
  readonly name: string;
  readonly fallback: Evaluate | undefined;
}

interface CompiledMacro {
  readonly name: string;
  readonly parameters: readonly Parameter[];
  readonly body: Execute;
  readonly takes: Readonly<Record<'caller' | 'varargs' | 'kwargs', boolean>>;
}

/** Rendered text as a value. Where output is being escaped, it has been already. */
export function rendered(text: string, scope: Scope): Datum {
  const own = scope.run.insulation?.composed(text) ?? text;
  return scope.escapes ? new Markup(own) : own;
}

class Macro extends TemplateObject {
  readonly typeName = 'macro';
  private readonly source: TemplateSource;

  constructor(
    private readonly macro: CompiledMacro,
    private readonly home: Scope,
  ) {
    super();
    this.source = home.run.source;
  }

  override repr(): string {
    return `<Macro '${this.macro.name}'>`;
  }

  override attribute(name: string): Datum | undefined {
    const { parameters, takes } = this.macro;
    return new Map<string, Datum>([
      ['name', this.macro.name],
      ['arguments', tupleOf(parameters.map((parameter) => parameter.name))],
      ['catch_kwargs', takes.kwargs],
      ['catch_varargs', takes.varargs],
      ['caller', takes.caller],
    ]).get(name);
  }

  /** Sets the arguments in `scope`, and gives the parameters that are left to their defaults. */
  private bind(scope: Scope, args: Datum[], keywords: Keywords): Parameter[] {
    const { name: macroName, parameters, takes } = this.macro;
    const unused = new Map(keywords);
    const take = (name: string): Datum | undefined => {
      const value = unused.get(name);
      unused.delete(name);
      return value;
    };
    const defaulted: Parameter[] = [];
    for (const [index, parameter] of parameters.entries()) {
      const { name, fallback } = parameter;
      const value = index < args.length ? args[index] : take(name);
      scope.set(
        name,
        value === undefined ? scope.run.missing(`'${name}' was not given to the macro '${macroName}'`) : value,
      );
      if (value === undefined && fallback) defaulted.push(parameter);
    }
    if (takes.caller) scope.set('caller', take('caller') ?? scope.run.missing(`'${macroName}' has no caller`));
    if (takes.varargs) scope.set('varargs', tupleOf(args.slice(parameters.length)));
    else if (args.length > parameters.length)
      fail(`the macro '${macroName}' takes at most ${parameters.length} arguments`);
    if (takes.kwargs) scope.set('kwargs', unused);
    else if (unused.size > 0)
      fail(`the macro '${macroName}' does not take, or already has, '${[...unused.keys()][0]}'`);
    return defaulted;
  }

  override call(args: Datum[], keywords: Keywords): Pending<Datum> {
    const scope = this.home.inner();
    const { run } = scope;
    const defaulted = this.bind(scope, args, keywords);
    const text = run.within(this.source, `in the macro '${this.macro.name}', called from`, () => {
      const ready = mapInOrder(defaulted, ({ name, fallback }) =>
        after(fallback?.(scope), (value) => scope.set(name, value ?? null)),
      );
      return after(ready, () => run.capture(() => this.macro.body(scope)));
    });
    return after(text, (result) => rendered(result, scope));
  }
}

/** Gives a function that makes the macro in the scope where it is defined. */
export function compileMacro({ name, parameters, mentions }: MacroDefinition, body: Execute): (scope: Scope) => Datum {
  const takes = (special: string): boolean => mentions.has(special) && !parameters.some((one) => one.name === special);
  const macro: CompiledMacro = {
    name,
    body,
    parameters: parameters.map((one) => ({
      name: one.name,
      fallback: one.fallback && compileExpression(one.fallback),
    })),
    takes: { caller: takes('caller'), varargs: takes('varargs'), kwargs: takes('kwargs') },
  };
  return (scope) => new Macro(macro, scope);
}
