import { type Chunk, ChunkIndex, describeReference, type Reference } from '@muster/states';
import { HOLE } from '@muster/templates';
import { globMatcher, str } from '@muster/values';
import type { Place } from './report.ts';
import type { Sources } from './sources.ts';

interface Need {
  readonly reference: Reference;
  /** Such as `require`, or `extend`. */
  readonly kind: string;
  readonly sls: string;
  readonly saltenv: string;
  readonly place: Place;
}

/** A state whose ID or name is computed, or a file that writes states which cannot be seen. */
interface Candidate {
  readonly sls: string;
  readonly module?: string | undefined;
  /** Absent if it could be called anything. */
  readonly matches?: ((target: string) => boolean) | undefined;
}

const formulaOf = (sls: string): string => sls.replace(/\..*/s, '');

/** Which files are in a run depends on the minion, so a requisite dangles only if no file of the tree has its state. */
export class Requisites {
  readonly needs: Need[] = [];
  readonly #chunks: Chunk[] = [];
  readonly #extensions = new Set<Chunk>();
  readonly #candidates: Candidate[] = [];

  declare(chunk: Chunk, isExtension: boolean): void {
    this.#chunks.push(chunk);
    if (isExtension) this.#extensions.add(chunk);
    const [sls, module] = [chunk.sls ?? '', HOLE.test(chunk.module) ? undefined : chunk.module];
    for (const name of new Set([chunk.id, str(chunk.name)])) {
      const parts = name.split(HOLE);
      if (parts.length === 1 && module !== undefined) continue;
      const pattern = parts.map((part) => part.replace(/[*?[]/g, '?')).join('*');
      this.#candidates.push({ sls, module, matches: /\w/.test(pattern) ? globMatcher(pattern) : undefined });
    }
  }

  declareUnknown(sls: string): void {
    this.#candidates.push({ sls });
  }

  check(sources: Sources): void {
    const { report, tree } = sources;
    const index = new ChunkIndex(this.#chunks);
    for (const { reference, kind, sls, saltenv, place } of this.needs) {
      const { module, target } = reference;
      const what = `the ${kind} '${module === 'id' ? target : describeReference(reference)}'`;
      if (HOLE.test(module + target)) {
        report.unchecked(place, 'requisite', `${what}, which is computed`);
        continue;
      }
      const isMet = index.find(reference).some((chunk) => kind !== 'extend' || !this.#extensions.has(chunk));
      if (isMet || (module === 'sls' && tree.hasSls(target, saltenv))) continue;
      const isPattern = /[*?[]/.test(target);
      const possible = this.#candidates.filter(
        (one) =>
          module !== 'sls' &&
          (module === 'id' || (one.module ?? module) === module) &&
          (isPattern || (one.matches?.(target) ?? true)),
      );
      // A state of another formula that could be called anything is seldom the one that is meant.
      if (possible.some((one) => (one.matches && !isPattern) || formulaOf(one.sls) === formulaOf(sls)))
        report.unchecked(place, 'requisite', `${what}, which only a computed state can match`);
      else if (possible.length > 0)
        report.warning(place, 'requisite', `${what} names no state in the tree, unless it is one that is computed`);
      else if (kind.startsWith('use') || (kind.endsWith('_in') && ['id', 'sls'].includes(module)))
        report.warning(place, 'requisite', `${what} names nothing in the tree, and is ignored`);
      else sources.missing(place, 'requisite', `${what} names no ${module === 'sls' ? 'SLS' : 'state'} in the tree`);
    }
  }
}
