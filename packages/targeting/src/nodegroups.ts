import { type Dict, isDict, isList, str } from '@muster/values';
import { compoundTarget, type Expression, expressionOf, OPERATORS } from './compound.ts';
import { listTarget, SIMPLE_TARGETS } from './simple.ts';
import type { Excerpt, Target } from './target.ts';

const MAX_DEPTH = 20;
const PREFIX_OR_STAR = /^[A-Z](?:(?<=[GPIJ]).)?@|\*/;
const REGEX_CHARACTER = /[()[\]{}\\?]/;

/** Compiles nodegroups by name, each once. */
export class Nodegroups {
  private readonly compiled = new Map<string, Target>();
  /** The groups being compiled, outermost first. */
  private readonly chain: string[] = [];

  /** The definitions that have been needed so far. */
  readonly used: Dict = new Map();

  constructor(private readonly definitions: Dict) {}

  target(name: Excerpt): Target {
    if (this.chain.includes(name.text)) {
      name.fail(`nodegroups refer to each other in a circle: ${[...this.chain, name.text].join(' > ')}`);
    }
    const known = this.compiled.get(name.text);
    if (known) return known;
    if (this.chain.length >= MAX_DEPTH) name.fail(`nodegroups are nested more than ${MAX_DEPTH} deep`);
    this.chain.push(name.text);
    const target = this.compile(this.definition(name));
    this.chain.pop();
    this.compiled.set(name.text, target);
    return target;
  }

  private definition(name: Excerpt): Expression {
    const [, written] = [...this.definitions].find(([key]) => str(key) === name.text) ?? [];
    if (written === undefined) return name.fail(`there is no nodegroup named '${name.text}'`);
    if (written === null || isDict(written)) return name.fail('this nodegroup is neither a target nor a list');
    this.used.set(name.text, written);
    return expressionOf(isList(written) ? written.map(str) : str(written), `nodegroup '${name.text}'`);
  }

  /** Without an operator, a prefix or a star, a definition is a list of ids or one regular expression. */
  private compile(expression: Expression): Target {
    const { words } = expression;
    const isCompound = words.some(({ text }) => OPERATORS.includes(text) || PREFIX_OR_STAR.test(text));
    if (!isCompound && !words.some(({ text }) => REGEX_CHARACTER.test(text))) {
      return listTarget(words.flatMap(({ text }) => text.match(/[^,]+/g) ?? []));
    }
    const only = words.length === 1 ? words[0] : undefined;
    return only && !isCompound ? SIMPLE_TARGETS.pcre(only) : compoundTarget(expression, (name) => this.target(name));
  }
}
