import { type Finding, howToBorrow, mayBorrow, surveySalt, whatToInstall } from '@muster/custom';
import type { BorrowedKind } from '@muster/runtime';
import type { Kind, Place, Report } from './report.ts';

/** Something that a tree names and Muster lacks. */
export interface Lack {
  readonly table: BorrowedKind;
  /** The function that is needed of Salt, such as `zfs.list` or `mako.render`. */
  readonly name: string;
  /** Such as "the renderer mako". */
  readonly what: string;
  readonly kind: Kind;
  readonly place: Place;
  /** Reports that it is not to be had. `advice` is empty, or further sentences. */
  missing(advice: string): void;
}

/** Collects what Muster lacks, so that an installed Salt is asked once, and only if something is lacking. */
export class Borrowing {
  readonly #lacks: Lack[] = [];

  constructor(
    private readonly report: Report,
    readonly python: string | undefined,
  ) {}

  want(lack: Lack): void {
    if (this.python !== undefined && mayBorrow(lack.table, lack.name)) this.#lacks.push(lack);
    else lack.missing(sentence(howToBorrow(lack.table, lack.name)));
  }

  /** `functions` are those that Muster has, for which Salt's states may look as they load. */
  finish(functions: Iterable<string>): void {
    if (this.python === undefined || this.#lacks.length === 0) return;
    const wanted = this.#lacks.map(({ table, name }) => [table, name] as const);
    const findings = surveySalt(this.python, wanted, [...functions]);
    for (const [index, lack] of this.#lacks.entries()) this.#judge(lack, findings[index]);
  }

  #judge({ name, what, kind, place, missing }: Lack, finding: Finding | undefined): void {
    if (!finding)
      missing(`${sentence('The Salt to borrow from lacks it too.')} ${whatToInstall(name) ?? ''}`.trimEnd());
    else if (finding.libraries.length > 0) {
      const libraries = finding.libraries.join(', ');
      this.report.error(place, kind, `${what} is in ${finding.origin}, whose Python cannot import ${libraries}`);
    } else {
      const condition = finding.loads ? '' : ', on machines that have what its module needs';
      this.report.borrowed(place, kind, `${what} comes from ${finding.origin}${condition}`);
    }
  }
}

function sentence(text: string | undefined): string {
  return text === undefined ? '' : `. ${text}`;
}
