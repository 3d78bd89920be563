import { type Chunk, chunksOf, highFromDict, LINKS, problemsOf, referencesOf } from '@muster/states';
import { HOLE } from '@muster/templates';
import { isDict, isList, isTruthy, str, type Value } from '@muster/values';
import { checkArguments, checkCallsIn, type Locator } from './arguments.ts';
import { checkIncludes, checkTop, isTopEntry } from './includes.ts';
import type { Outline } from './outline.ts';
import { noteReactionPlugins } from './plugin-uses.ts';
import type { Requisites } from './requisites.ts';
import { type Sources, slsOf } from './sources.ts';
import type { TreeFile } from './tree.ts';

/** Reactor files live among the states, and have these in place of a state's module. */
const REACTION = /^(?:local|caller|runner|wheel|cmd(?=\.\w+\.))\.(\w+\.\w+)$/;

/** Checks the states of one file, and tells `requisites` what they declare and need. */
export class StateFile {
  readonly #sls: string;

  constructor(
    private readonly entry: TreeFile,
    private readonly sources: Sources,
    private readonly requisites: Requisites,
  ) {
    this.#sls = slsOf(entry);
  }

  check(): void {
    const outlines = this.sources.sls(this.entry);
    if (!outlines || outlines.gaps.some(({ mayDeclare }) => mayDeclare)) this.requisites.declareUnknown(this.#sls);
    for (const { place } of outlines?.gaps.filter(({ isWritten }) => isWritten) ?? [])
      this.sources.report.unchecked(place, 'state', 'the states or arguments that this line writes');
    for (const outline of outlines?.parts ?? []) this.#checkOutline(outline);
  }

  #checkOutline(outline: Outline): void {
    const { data } = outline;
    const { report } = this.sources;
    checkIncludes(this.sources, this.entry, outline, false);
    if (isList(data) && isTruthy(data))
      report.warning(outline.placeOf([0]), 'syntax', 'this is a list, so it cannot be applied as an SLS');
    for (const [id, body] of isDict(data) ? data : []) {
      if (id === 'extend')
        for (const [extended, more] of isDict(body) ? body : []) this.#checkId(outline, [id, extended], more);
      else if (isTopEntry(this.sources, id, body))
        checkTop(this.sources, { ...outline, data: new Map([[id, body]]) }, false);
      else if (id !== 'include' && id !== 'exclude') this.#checkId(outline, [id], body);
      else if (!isList(body) && outline.isExact(id) && !HOLE.test(str(body)))
        report.error(outline.placeOf([id]), 'syntax', `the ${id} is not a list`);
    }
  }

  #checkId(outline: Outline, path: Value[], body: Value): void {
    const { report, catalog } = this.sources;
    const [top = '', id = top] = path;
    const [sls, { saltenv }, isExtension] = [this.#sls, this.entry, path.length > 1];
    const keys = isDict(body) ? [...body.keys()].map(str) : [];
    const reactions = keys.filter((key) => REACTION.test(key));
    for (const key of reactions) {
      const [place, name] = [outline.placeOf([...path, key]), key.replace(REACTION, '$1')];
      if (/^(?:runner|wheel)\./.test(key)) report.unchecked(place, 'function', `the reaction ${key}`);
      else {
        catalog.function(name, place);
        const placeOf = (...within: Value[]) => outline.placeOf([...path, key, ...within]);
        noteReactionPlugins(catalog.plugins, name, isDict(body) ? body.get(key) : undefined, placeOf);
      }
    }
    if (reactions.length > 0) return;

    const problems: string[] = [];
    const isExact = outline.isExact(top);
    // Arguments that are written by an expression, or in another branch, leave a colon with nothing after it.
    const filled = isDict(body) && !isExact ? new Map([...body].map(([key, items]) => [key, items ?? []])) : body;
    const high = highFromDict(new Map([[id, filled]]), saltenv, problems);
    if (!isExtension) problems.push(...problemsOf(high));
    const hasComputedPart = (value: Value, depth: number): boolean =>
      typeof value === 'string'
        ? HOLE.test(value)
        : depth > 0 &&
          (isDict(value) || isList(value)) &&
          [...value.values()].some((part) => hasComputedPart(part, depth - 1));
    const isBodyComputed = hasComputedPart(body, 2);
    if (isBodyComputed)
      report.unchecked(outline.placeOf(path), 'state', 'a state whose function or arguments are computed');
    if (isBodyComputed && typeof body === 'string') this.requisites.declareUnknown(sls);
    for (const problem of isExact && !isBodyComputed ? problems : []) {
      if (!(/ as a list$/.test(problem) && hasComputedPart(body, 3)))
        report.error(outline.placeOf(path), 'syntax', problem);
    }

    const place = outline.placeOf(path);
    if (isExtension)
      this.requisites.needs.push({ reference: { module: 'id', target: str(id) }, kind: 'extend', sls, saltenv, place });
    for (const chunk of chunksOf(high)) {
      const key = keys.find((one) => one.split('.')[0] === chunk.module) ?? '';
      const items = isDict(body) ? body.get(key) : undefined;
      const at: Locator = (argument, ...within) => {
        const index = isList(items) ? items.findLastIndex((item) => isDict(item) && item.has(argument)) : -1;
        return outline.placeOf([...path, key, ...(index < 0 ? [] : [index, argument, ...within])]);
      };
      this.requisites.declare({ ...chunk, sls }, isExtension);
      // Which of two words was meant as the function is not known.
      const isAmbiguous = problems.some((problem) => problem.includes('must name one function'));
      this.#checkChunk({ ...chunk, sls, fun: isAmbiguous ? '' : chunk.fun }, at);
    }
  }

  #checkChunk(chunk: Chunk, at: Locator): void {
    const { sources, requisites } = this;
    for (const kind of LINKS) {
      for (const [index, reference] of referencesOf(chunk, kind).entries())
        requisites.needs.push({ reference, kind, sls: this.#sls, saltenv: chunk.saltenv, place: at(kind, index) });
    }
    checkCallsIn(sources, chunk, at);
    // An extension need not repeat the function, and a word with a space in it is a mistyped argument.
    if (chunk.fun === '' || /\s/.test(chunk.fun)) return;
    const state = sources.catalog.state(`${chunk.module}.${chunk.fun}`, at(''));
    if (state) checkArguments(sources, state, chunk, at);
  }
}
