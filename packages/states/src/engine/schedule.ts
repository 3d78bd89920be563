import { globMatcher } from '@muster/values';
import type { Chunk } from '../compiler/chunks.ts';
import { CompileError, placeOf } from '../compiler/errors.ts';
import type { LowState } from '../compiler/low.ts';
import { type ChunkIndex, describeReference, referencesOf } from '../compiler/references.ts';
import { ORDERING_REQUISITES, type OrderingRequisite } from '../keywords.ts';

/** The steps that one reference means. States with the same reference share it, which keeps a run linear. */
export type Group = readonly Step[];

export interface Step {
  readonly chunk: Chunk;
  /** A dry run that only tells a `prereq` whether its target is going to change. */
  readonly isProbe: boolean;
  readonly needs: { readonly kind: OrderingRequisite; readonly group: Group }[];
  /** Requisites that name nothing. */
  readonly dangling: string[];
}

const CYCLE_MEMBERS_SHOWN = 20;

class Graph {
  readonly #steps = [new Map<Chunk, Step>(), new Map<Chunk, Step>()] as const;
  readonly #groups = [new Map<readonly Chunk[], Group>(), new Map<readonly Chunk[], Group>()] as const;

  constructor(
    private readonly index: ChunkIndex,
    private readonly files: ReadonlySet<string>,
  ) {}

  stepOf(chunk: Chunk, isProbe: boolean): Step {
    const steps = this.#steps[isProbe ? 1 : 0];
    const step = steps.get(chunk) ?? { chunk, isProbe, needs: [], dangling: [] };
    steps.set(chunk, step);
    return step;
  }

  /** Fills in what the step waits for. What `isProbed` picks among that is only probed. */
  resolve({ chunk, isProbe, needs, dangling }: Step, isProbed: (group: Group) => boolean = () => false): Group[] {
    needs.length = dangling.length = 0;
    for (const kind of ORDERING_REQUISITES) {
      if (isProbe && kind === 'prerequired') continue;
      for (const reference of referencesOf(chunk, kind)) {
        const targets = this.index.find(reference);
        if (targets.length > 0) {
          const probes = kind === 'prereq' || isProbed(this.#groupOf(targets, false));
          needs.push({ kind, group: this.#groupOf(targets, probes) });
        } else if (reference.module === 'sls' && this.#wasRead(reference.target)) needs.push({ kind, group: [] });
        else dangling.push(`${kind}: ${describeReference(reference)}`);
      }
    }
    return needs.map(({ group }) => group);
  }

  #wasRead(pattern: string): boolean {
    return this.files.has(pattern) || [...this.files].some(globMatcher(pattern));
  }

  #groupOf(targets: readonly Chunk[], isProbe: boolean): Group {
    const groups = this.#groups[isProbe ? 1 : 0];
    const group = groups.get(targets) ?? targets.map((target) => this.stepOf(target, isProbe));
    groups.set(targets, group);
    return group;
  }
}

type Node = Step | Group;

function isStep(node: Node): node is Step {
  return 'chunk' in node;
}

function cycleError(path: readonly Node[], repeated: Node): CompileError {
  const members = path
    .slice(path.indexOf(repeated))
    .filter(isStep)
    .map(({ chunk }) => placeOf(chunk));
  const shown = members.length > CYCLE_MEMBERS_SHOWN ? [...members.slice(0, CYCLE_MEMBERS_SHOWN), '...'] : members;
  return new CompileError([
    `Requisites form a cycle, in which each state waits for the next: ${[...shown, members[0]].join(' -> ')}`,
  ]);
}

/**
 * The order of a run: `wanted` in turn, each after whatever it needs that has not run yet.
 * The walk keeps its own stack, since a chain of requisites may be longer than the call stack.
 */
export function schedule({ files }: LowState, index: ChunkIndex, wanted: readonly Chunk[]): Step[] {
  const graph = new Graph(index, files);
  const order: Step[] = [];
  const isDone = new Map<Node, boolean>();
  const shallow = new Set<Step>();
  const root: Group = wanted.map((chunk) => graph.stepOf(chunk, false));
  const stack: { node: Node; waitsFor: Iterator<Node> }[] = [{ node: root, waitsFor: root.values() }];
  for (let top = stack.at(-1); top; top = stack.at(-1)) {
    const { done, value: node } = top.waitsFor.next() as IteratorResult<Node, undefined>;
    if (done) {
      stack.pop();
      isDone.set(top.node, true);
      if (isStep(top.node)) order.push(top.node);
    } else if (!isDone.has(node)) {
      isDone.set(node, false);
      stack.push({ node, waitsFor: (isStep(node) ? graph.resolve(node) : node).values() });
    } else if (!isDone.get(node)) {
      // A probe runs its requisites for real, unless they in turn wait for its answer. Then it probes them too.
      const path = stack.map((frame) => frame.node);
      const depth = path.findLastIndex((each) => isStep(each) && each.isProbe && !shallow.has(each));
      const probe = path[depth];
      if (!probe || !isStep(probe) || depth < path.indexOf(node)) throw cycleError(path, node);
      shallow.add(probe);
      for (const frame of stack.splice(depth).slice(1)) isDone.delete(frame.node);
      const isPending = (group: Group): boolean => !group.every((step) => isDone.get(step));
      stack.push({ node: probe, waitsFor: graph.resolve(probe, isPending).values() });
    }
  }
  return order;
}
