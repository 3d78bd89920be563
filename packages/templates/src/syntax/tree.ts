import type { Value } from '@muster/values';

export interface Token {
  readonly type: 'data' | `${'block' | 'variable'}-${'start' | 'end'}` | 'symbol' | 'string' | 'number' | 'operator';
  readonly value: string;
  /** Counted from 1. */
  readonly lineno: number;
}

export interface TokenSource {
  nextToken(): Token | null;
  /** The token that `nextToken` will give. */
  upcoming(): Token | undefined;
}

/** The shape of nunjucks' nodes, which the nodes added here share. */
type Node<Name extends string, Fields = unknown> = {
  readonly typename: Name;
  readonly lineno: number;
} & Readonly<Fields>;

export type NodeOf<Name extends string> = Extract<Expression | Statement, { typename: Name }>;

export interface Arguments {
  readonly positional: Expression[];
  readonly keywords: [string, Expression][];
  /** `*list` and `**dict`. */
  spread?: Expression;
  keywordSpread?: Expression;
}

/** A filter or a test, with its arguments. */
export interface Application {
  readonly lineno: number;
  readonly name: string;
  readonly args: Arguments;
}

export type BinaryOperator = '+' | '-' | '*' | '/' | '//' | '%' | '**' | '~';
export type Comparison = '==' | '!=' | '<' | '<=' | '>' | '>=' | 'in' | 'not in';

export type Expression =
  | Node<'Literal', { value: Value }>
  | Node<'TemplateData', { value: string }>
  | Node<'Symbol', { value: string }>
  | Node<'Array', { children: Expression[] }>
  | Node<'Tuple', { children: Expression[] }>
  | Node<'Dict', { pairs: [Expression, Expression][] }>
  | Node<'Attribute', { target: Expression; name: string }>
  | Node<'LookupVal', { target: Expression; val: Expression }>
  | Node<'Slice', { target: Expression; bounds: Expression[] }>
  | Node<'FunCall', { target: Expression; args: Arguments }>
  | Node<'Filter', { target: Expression; filter: Application }>
  | Node<'Is', { target: Expression; test: Application }>
  | Node<'InlineIf', { cond: Expression; body: Expression; else_: Expression | null }>
  | Node<'Or', { left: Expression; right: Expression }>
  | Node<'And', { left: Expression; right: Expression }>
  | Node<'Not', { target: Expression }>
  | Node<'Sign', { operator: '+' | '-'; target: Expression }>
  | Node<'BinOp', { operator: BinaryOperator; left: Expression; right: Expression }>
  | Node<'Compare', { expr: Expression; ops: [Comparison, Expression][] }>;

/** What `set` and `for` assign to: a name, a namespace's attribute, or several of them. */
export type Target = string | { readonly namespace: string; readonly attribute: string } | Target[];

export type Body = Node<'NodeList', { children: Statement[] }>;

export interface MacroDefinition {
  readonly name: string;
  readonly parameters: readonly { readonly name: string; readonly fallback: Expression | undefined }[];
  readonly body: Body;
  /** A macro accepts `caller`, `varargs` and `kwargs` only if its body mentions them. */
  readonly mentions: ReadonlySet<string>;
}

export type DataFormat = 'yaml' | 'json' | 'text';

interface Reference {
  template: Expression;
  withContext: boolean;
}

export type Statement =
  | Body
  | Node<'Output', { children: Expression[] }>
  | Node<'If', { cond: Expression; body: Body; else_: Statement | null }>
  | Node<
      'For',
      { target: Target; arr: Expression; cond: Expression | null; isRecursive: boolean; body: Body; else_: Body | null }
    >
  | Node<'Jump', { jump: 'break' | 'continue' }>
  | Node<'Do', { value: Expression }>
  | Node<'Set', { target: Target; value: Expression }>
  /** A `set` block, or without a target a `filter` block. */
  | Node<'Capture', { target: Target | null; filters: Application[]; body: Body }>
  | Node<'Load', { target: Target; format: DataFormat; body: Body }>
  | Node<'With', { bindings: [Target, Expression][]; body: Body }>
  | Node<'Autoescape', { value: Expression; body: Body }>
  | Node<'Macro', { macro: MacroDefinition }>
  | Node<'Caller', { macro: MacroDefinition; call: Node<'FunCall', { target: Expression; args: Arguments }> }>
  | Node<'Block', { name: string; isScoped: boolean; isRequired: boolean; body: Body }>
  | Node<'Extends', { template: Expression }>
  | Node<'Include', Reference & { ignoreMissing: boolean }>
  | Node<'Import', Reference & { target: string; format: DataFormat | null }>
  | Node<'FromImport', Reference & { names: [name: string, alias: string][] }>;
