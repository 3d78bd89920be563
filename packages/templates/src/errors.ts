import { MusterError } from '@muster/values';
import type { TemplateSource } from './context.ts';

/** A problem whose place is not known yet. The renderer turns it into a `RenderError`. */
export class Fault extends MusterError {
  constructor(message: string) {
    super('TEMPLATE_FAULT', message);
  }
}

export class SyntaxFault extends Fault {
  constructor(
    message: string,
    readonly line: number,
  ) {
    super(message);
  }
}

export function fail(message: string): never {
  throw new Fault(message);
}

export interface Place {
  readonly source: TemplateSource;
  readonly line: number;
}

/** A place where another template or a macro was entered. `action` says how, such as "imported from". */
export interface Caller extends Place {
  readonly action: string;
}

interface RenderErrorDetails {
  /** Outermost first. */
  readonly callers?: readonly Caller[];
  readonly note?: string;
  readonly cause?: unknown;
}

const EXCERPT_WIDTH = 160;
const CALLERS_SHOWN = 12;

/** The numbered lines from `before` above `line` to `after` below it. */
export function excerpt(text: string, line: number, before = 2, after = 1): string {
  const first = Math.max(line - before, 1);
  const lines = text.replace(/\r?\n$/, '').split(/\r\n?|\n/, line + after);
  const width = String(line + after).length;
  const show = (content: string, index: number): string => {
    const shown = content.length > EXCERPT_WIDTH ? `${content.slice(0, EXCERPT_WIDTH)}...` : content;
    return `${first + index === line ? '>' : ' '} ${String(first + index).padStart(width)} | ${shown}`.trimEnd();
  };
  return lines
    .slice(first - 1)
    .map(show)
    .join('\n');
}

function describeCallers(callers: readonly Caller[]): string[] {
  const lines = callers.toReversed().map(({ action, source, line }) => `  ${action} ${source.path}, line ${line}`);
  const skipped = lines.length - CALLERS_SHOWN;
  return skipped > 1 ? lines.toSpliced(CALLERS_SHOWN / 2, skipped, `  (${skipped} more)`) : lines;
}

export class RenderError extends MusterError {
  readonly path: string;
  /** Counted from 1. */
  readonly line: number;

  constructor(
    readonly problem: string,
    { source, line }: Place,
    { callers = [], note, cause }: RenderErrorDetails = {},
  ) {
    const parts = [
      `${source.path}, line ${line}: ${problem}`,
      source.text && excerpt(source.text, line),
      ...describeCallers(callers),
    ];
    super('RENDER_FAILED', [...parts, note].filter(Boolean).join('\n'), { cause });
    this.path = source.path;
    this.line = line;
  }
}
