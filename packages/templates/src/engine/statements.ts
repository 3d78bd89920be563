import { fail } from '../errors.ts';
import { findFilter } from '../filters/index.ts';
import { after, type Pending, repeat } from '../pending.ts';
import { escaped, plainOf, printedCollection, textOf } from '../python/convert.ts';
import { type Datum, isMapping, itemsOf, listOf, refuse, truth } from '../python/datum.ts';
import type { Expression, NodeOf, Statement, Target } from '../syntax/tree.ts';
import { readDocument } from './documents.ts';
import { applying, compileAll, compileApplication, compileCall, compileExpression } from './expressions.ts';
import { Namespace } from './globals.ts';
import { compileExtends, compileFromImport, compileImport, compileInclude } from './imports.ts';
import { Loop, type NextItem } from './loop.ts';
import { compileMacro, rendered } from './macro.ts';
import { Output } from './output.ts';
import { renderBlock } from './page.ts';
import type { Evaluate, Execute, Jump, Scope } from './scope.ts';

function assign(target: Target, value: Datum, scope: Scope): undefined {
  if (typeof target === 'string') scope.set(target, value);
  else if (Array.isArray(target)) {
    const items = Array.isArray(value) ? value : listOf(value);
    if (items.length !== target.length) fail(`${items.length} values cannot be unpacked into ${target.length} names`);
    for (let index = 0; index < target.length; index++) assign(target[index] ?? [], items[index] ?? null, scope);
  } else {
    const owner = scope.get(target.namespace) ?? null;
    if (!(owner instanceof Namespace)) refuse(owner, `'${target.namespace}' to be a namespace()`);
    owner.members.set(target.attribute, value);
  }
}

function inSequence(steps: readonly Execute[]): Execute {
  const resume = async (waiting: Promise<Jump>, next: number, scope: Scope): Promise<Jump> => {
    let jump = await waiting;
    for (let index = next; jump === undefined && index < steps.length; index++) {
      scope.run.step();
      const result = steps[index]?.(scope);
      jump = result instanceof Promise ? await result : result;
    }
    return jump;
  };
  return (scope) => {
    for (let index = 0; index < steps.length; index++) {
      scope.run.step();
      const result = steps[index]?.(scope);
      if (result !== undefined) return result instanceof Promise ? resume(result, index + 1, scope) : result;
    }
    return undefined;
  };
}

const SERIALIZERS = /^(json|tojson|yaml|yaml_encode|yaml_[ds]quote|python)$/;

function printing(value: Evaluate, line: number, isSerialized = false): Execute {
  const print = applying(value, line, (result, { run, escapes }): undefined => {
    const isCollection = Array.isArray(result) || isMapping(result);
    const shown = (): string => (isCollection ? printedCollection(result, run.output.awaitsYamlValue) : textOf(result));
    const text = escapes ? escaped(result).value : shown();
    const structure = isSerialized ? 'serialized' : isCollection ? () => plainOf(result) : undefined;
    run.output.write(run.insulation?.printed(text, structure) ?? text, run.source, line, false);
  });
  return (scope) => (scope.run.output.isMuted ? undefined : print(scope));
}

function compileOutput(node: Expression): Execute {
  const { lineno } = node;
  if (node.typename !== 'TemplateData') {
    return printing(compileExpression(node), lineno, node.typename === 'Filter' && SERIALIZERS.test(node.filter.name));
  }
  const text = node.value;
  return ({ run }): undefined => {
    if (!run.output.isMuted) run.output.write(text, run.source, lineno, true);
  };
}

function compileFor(node: NodeOf<'For'>): Execute {
  const { target, lineno, isRecursive } = node;
  const body = compileStatement(node.body);
  const otherwise = node.else_ && compileStatement(node.else_);
  const cond = node.cond && applying(compileExpression(node.cond), node.cond.lineno, truth);

  function scopeWith(item: Datum, outer: Scope): Scope {
    const scope = outer.inner();
    scope.run.line = lineno;
    scope.run.step();
    assign(target, item, scope);
    return scope;
  }

  function sourceOf(items: Datum, outer: Scope): NextItem {
    const iterator = itemsOf(items)[Symbol.iterator]();
    if (!cond) return () => iterator.next().value;
    return () => {
      let item: Datum | undefined;
      const search = repeat(() => {
        item = iterator.next().value;
        return item !== undefined && after(cond(scopeWith(item, outer)), (isKept) => !isKept);
      });
      return after(search, () => item);
    };
  }

  function runLoop(items: Datum, outer: Scope, depth: number): Pending<Jump> {
    const { run } = outer;
    const { source } = run;
    const recurse = (inner: Datum): Pending<Datum> => {
      const text = run.within(source, 'in a loop called from', () =>
        run.capture(() => runLoop(inner, outer, depth + 1)),
      );
      return after(text, (result) => rendered(result, outer));
    };
    const loop = new Loop(sourceOf(items, outer), run, depth, isRecursive ? recurse : undefined);
    // As in Jinja2, `else` runs unless some round reached the end of the body.
    let hasFinishedRound = false;
    const endRound = (jump: Jump): boolean => {
      hasFinishedRound ||= jump === undefined;
      return jump !== 'break';
    };
    const round = (item: Datum | undefined): Pending<boolean> => {
      if (item === undefined) return false;
      const scope = scopeWith(item, outer);
      scope.set('loop', loop);
      return after(body(scope), endRound);
    };
    const rounds = repeat(() => {
      run.line = lineno;
      return after(loop.advance(), round);
    });
    return after(rounds, () => (hasFinishedRound ? undefined : otherwise?.(outer.inner())));
  }

  return applying(compileExpression(node.arr), lineno, (items, scope) => runLoop(items, scope, 0));
}

/** Runs `body` in a scope of its own, and hands what it wrote to `use` unless it left by `break` or `continue`. */
function capturing(
  body: Execute,
  /** What the text is read as, if it is loaded. */
  format: string | undefined,
  use: (output: Output, scope: Scope) => Pending<Jump>,
): Execute {
  return (scope) => {
    const output = new Output(format !== undefined, format ? format === 'yaml' : scope.run.output.isYaml);
    return after(
      scope.run.writingTo(output, () => body(scope.inner())),
      (jump) => jump ?? use(output, scope),
    );
  };
}

function compileCapture({ target, filters, body, lineno }: NodeOf<'Capture'>): Execute {
  const chain = filters.map((filter) => compileApplication(filter, findFilter));
  return capturing(compileStatement(body), undefined, ({ text }, scope) => {
    const { run } = scope;
    const filtered = chain.reduce<Pending<Datum>>(
      (value, apply) => after(value, (input) => apply(input, scope)),
      target === null && !scope.escapes ? text : rendered(text, scope),
    );
    return after(filtered, (value): undefined => {
      run.line = lineno;
      if (target !== null) assign(target, value, scope);
      else if (!run.output.isMuted) run.output.write(textOf(value), run.source, lineno, false);
    });
  });
}

function compileLoad({ target, format, body }: NodeOf<'Load'>): Execute {
  return capturing(compileStatement(body), format, (output, scope) => {
    const { source, callers } = scope.run;
    return assign(
      target,
      format === 'text' ? output.text : readDocument(format, output.text, source, { origins: output, callers }),
      scope,
    );
  });
}

function compileWith({ bindings, body, lineno }: NodeOf<'With'>): Execute {
  const execute = compileStatement(body);
  return applying(compileAll(bindings.map(([, value]) => value)), lineno, (values, outer) => {
    const scope = outer.inner();
    assign(
      bindings.map(([target]) => target),
      values,
      scope,
    );
    return execute(scope);
  });
}

export function compileStatement(node: Statement): Execute {
  const { lineno } = node;
  switch (node.typename) {
    case 'NodeList':
      return inSequence(node.children.map(compileStatement));
    case 'Output': {
      const parts = node.children.map(compileOutput);
      return parts.length === 1 && parts[0] ? parts[0] : inSequence(parts);
    }
    case 'If': {
      const [body, otherwise] = [compileStatement(node.body), node.else_ && compileStatement(node.else_)];
      return applying(compileExpression(node.cond), lineno, (cond, scope) => (truth(cond) ? body : otherwise)?.(scope));
    }
    case 'For':
      return compileFor(node);
    case 'Jump':
      return () => node.jump;
    case 'Do':
      return applying(compileExpression(node.value), lineno, () => undefined);
    case 'Set':
      return applying(compileExpression(node.value), lineno, (value, scope) => assign(node.target, value, scope));
    case 'Capture':
      return compileCapture(node);
    case 'Load':
      return compileLoad(node);
    case 'With':
      return compileWith(node);
    case 'Autoescape': {
      const body = compileStatement(node.body);
      return applying(compileExpression(node.value), lineno, (value, scope) => body(scope.inner(truth(value))));
    }
    case 'Macro': {
      const define = compileMacro(node.macro, compileStatement(node.macro.body));
      return (scope) => assign(node.macro.name, define(scope), scope);
    }
    case 'Caller':
      return printing(compileCall(node.call, compileMacro(node.macro, compileStatement(node.macro.body))), lineno);
    case 'Block':
      return (scope) => {
        if (scope.run.output.isMuted) return undefined;
        scope.run.line = lineno;
        return after(renderBlock(node.name, 0, node.isScoped ? scope : (scope.page.top ?? scope)), () => undefined);
      };
    case 'Extends':
      return compileExtends(node);
    case 'Include':
      return compileInclude(node);
    case 'Import':
      return compileImport(node);
    case 'FromImport':
      return compileFromImport(node);
  }
}
