import { type Guard, HOLE } from '@muster/templates';
import { compareText } from '@muster/values';

export interface Place {
  readonly file: string;
  readonly line: number;
  readonly guard?: Guard;
}

export type Kind =
  | 'argument'
  | 'config'
  | 'filter'
  | 'function'
  | 'import'
  | 'include'
  | 'module'
  | 'plugin'
  | 'renderer'
  | 'requisite'
  | 'state'
  | 'syntax'
  | 'test'
  | 'top';

export interface Remark {
  readonly file: string;
  readonly line: number;
  readonly kind: Kind;
  readonly message: string;
}

export interface CheckResult {
  readonly files: number;
  /** These fail whenever they are reached. */
  readonly errors: Remark[];
  /** These are ignored, or fail only in some cases. */
  readonly warnings: Remark[];
  readonly unchecked: Remark[];
  /** These work, through the Salt that there is to borrow from. */
  readonly borrowed: Remark[];
}

type Level = Exclude<keyof CheckResult, 'files'>;

const GUARDS = { system: 'only on a system other than Linux', version: "under a test of Salt's version" };

/** Collects what a check has to say. A line that is in several sketches, or environments, is reported once. */
export class Report {
  readonly files = new Set<string>();
  readonly #remarks = new Map<string, { level: Level; remark: Remark }>();

  error(place: Place, kind: Kind, message: string): void {
    if (place.guard) this.warning(place, kind, `${message} (${GUARDS[place.guard]})`);
    else this.#add('errors', place, kind, message);
  }

  warning(place: Place, kind: Kind, message: string): void {
    this.#add('warnings', place, kind, message);
  }

  unchecked(place: Place, kind: Kind, message: string): void {
    this.#add('unchecked', place, kind, message);
  }

  borrowed(place: Place, kind: Kind, message: string): void {
    this.#add('borrowed', place, kind, message);
  }

  result(): CheckResult {
    const result: CheckResult = { files: this.files.size, errors: [], warnings: [], unchecked: [], borrowed: [] };
    const sorted = [...this.#remarks.values()].sort((a, b) => byPlace(a.remark, b.remark));
    for (const { level, remark } of sorted) result[level].push(remark);
    return result;
  }

  #add(level: Level, { file, line }: Place, kind: Kind, text: string): void {
    const message = text.replace(new RegExp(HOLE, 'g'), '{{ ... }}');
    this.#remarks.set(`${file}:${line}:${message}`, { level, remark: { file, line, kind, message } });
  }
}

function byPlace(a: Remark, b: Remark): number {
  return compareText(a.file, b.file) || a.line - b.line;
}
