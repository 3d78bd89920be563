import { getHeapStatistics } from 'node:v8';
import { isDict, isTruthy, messageOf } from '@muster/values';
import type { TemplateContext, TemplateFunctions, TemplateSource } from '../context.ts';
import { type Caller, fail, RenderError, SyntaxFault } from '../errors.ts';
import { checkCharacters, checkItems, LIMITS } from '../limits.ts';
import { after, type Pending } from '../pending.ts';
import { type Datum, type Host, Undefined } from '../python/datum.ts';
import type { JinjaOptions } from '../syntax/options.ts';
import { Output } from './output.ts';

/** How much work is done between two looks at the clock and the heap. */
const WORK_BETWEEN_CHECKS = 4096;

/**
 * One render. It does one thing at a time, so its place is a pair of fields. A failure unwinds nothing, which
 * leaves them and `callers` saying where it happened.
 */
export class Run<Loader = unknown> implements Host {
  line = 1;
  output = new Output(true, false);
  readonly callers: Caller[] = [];
  readonly functions: TemplateFunctions;
  readonly askMachine: Host['askMachine'];
  readonly insulation: TemplateContext['insulation'];
  private readonly isStrict: boolean;
  private steps = 0;
  private work = 0;
  private deadline = performance.now() + LIMITS.seconds * 1000;

  constructor(
    public source: TemplateSource,
    context: TemplateContext,
    readonly options: JinjaOptions,
    readonly loader: Loader,
  ) {
    this.insulation = context.insulation;
    const opts = context.variables.get('opts');
    this.isStrict = !(isDict(opts) && isTruthy(opts.get('allow_undefined') ?? false));
    this.askMachine = (filter, callArguments) => this.wait(context.askMachine(filter, callArguments));
    this.functions = {
      names: () => context.functions.names(),
      has: (name) => context.functions.has(name),
      borrow: (name) => {
        const borrowing = context.functions.borrow?.(name);
        return borrowing && this.wait(borrowing);
      },
      whyMissing: (name) => context.functions.whyMissing?.(name),
      call: (name, callArguments) => this.wait(context.functions.call(name, callArguments)),
    };
  }

  missing(problem: string): Undefined {
    return new Undefined(problem, this.isStrict);
  }

  step(): void {
    if (++this.steps > LIMITS.steps) fail(`the template is over the limit of ${LIMITS.steps} steps`);
    if (++this.work > WORK_BETWEEN_CHECKS) this.checkResources();
  }

  /** Bounds the result of an operation. A large one brings the next look at the clock and the heap closer. */
  checked(value: Datum): Datum {
    if (typeof value === 'string') this.work += checkCharacters(value.length) >> 8;
    else if (Array.isArray(value)) this.work += checkItems(value.length) >> 5;
    else if (value instanceof Map) this.work += value.size >> 5;
    if (this.work > WORK_BETWEEN_CHECKS) this.checkResources();
    return value;
  }

  private checkResources(): void {
    this.work = 0;
    if (performance.now() > this.deadline) fail(`the template is over the limit of ${LIMITS.seconds} seconds of work`);
    const heap = getHeapStatistics();
    if (heap.used_heap_size + heap.external_memory > heap.heap_size_limit * LIMITS.heapShare) {
      fail('the template is over the limit of memory');
    }
  }

  /** Waits for something outside the template, with the clock stopped. */
  async wait<T>(result: Promise<T>): Promise<T> {
    const started = performance.now();
    const value = await result;
    this.deadline += performance.now() - started;
    return value;
  }

  /** Runs `body` in another template or a macro. `action` names the move in errors, such as "imported from". */
  within<T>(source: TemplateSource, action: string, body: () => Pending<T>): Pending<T> {
    if (this.callers.length >= LIMITS.depth) fail(`macros and templates are over the limit of ${LIMITS.depth} levels`);
    const caller = { source: this.source, line: this.line, action };
    this.step();
    this.callers.push(caller);
    this.source = source;
    return after(body(), (result) => {
      this.callers.pop();
      this.source = caller.source;
      this.line = caller.line;
      return result;
    });
  }

  /** Runs `body` with what it writes going to `output`. */
  writingTo<T>(output: Output, body: () => Pending<T>): Pending<T> {
    const outer = this.output;
    this.output = output;
    return after(body(), (result) => {
      this.output = outer;
      return result;
    });
  }

  capture(body: () => Pending<unknown>): Pending<string> {
    const output = new Output(false, this.output.isYaml);
    return after(this.writingTo(output, body), () => output.text);
  }

  /** `error`, as having happened at the current place. */
  located(error: unknown): RenderError {
    if (error instanceof RenderError) return error;
    const line = error instanceof SyntaxFault ? error.line : this.line;
    const problem =
      error instanceof RangeError ? `the template is too deep or too large (${error.message})` : messageOf(error);
    return new RenderError(problem, { source: this.source, line }, { callers: this.callers, cause: error });
  }
}
