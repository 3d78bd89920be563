// The basis of a plan is all that it rests on, as digests. A minion stores one with the plan, makes another before it
// applies the plan, and compares the two.
import { createHmac } from 'node:crypto';
import type { PlanItem } from '@muster/runtime';

type Kind = PlanItem['kind'];

const MOST_SENTENCES_OF_A_KIND = 20;

/** The digests are keyed with a salt of the plan's own, so that they tell nothing without it. */
export class Basis {
  readonly #items = new Map<string, { kind: Kind; key: string; label: string; digests: Set<string> }>();

  constructor(private readonly salt: string) {}

  digestOf(text: string): string {
    return createHmac('sha256', this.salt).update(text).digest('base64url');
  }

  /** What is added under one name counts together, in any order. */
  add(kind: Kind, name: string, label: string, content: string): void {
    const item = this.#items.get(`${kind} ${name}`) ?? { kind, key: this.digestOf(name), label, digests: new Set() };
    this.#items.set(`${kind} ${name}`, item);
    item.digests.add(this.digestOf(content));
  }

  /** `mask` is applied only now, when all of the run's secrets are known. */
  items(mask: (label: string) => string): PlanItem[] {
    return [...this.#items.values()].map(({ kind, key, label, digests }) => ({
      kind,
      key,
      label: mask(label),
      digest: digests.size === 1 ? [...digests].join() : this.digestOf([...digests].sort().join()),
    }));
  }
}

interface Wording {
  readonly subject: string;
  readonly added?: string;
  readonly removed?: string;
  readonly changed: string;
}

const EDITED = { added: 'was added', removed: 'was removed', changed: 'has changed' };

/** In the order in which they are told. What has no words is no difference, or shows under another kind. */
const WORDINGS: Partial<Record<Kind, Wording>> = {
  state: { subject: 'The state', ...EDITED },
  order: { subject: 'The order of', changed: 'has changed' },
  module: { subject: 'The custom module', ...EDITED },
  pillar: { subject: 'The pillar key', ...EDITED },
  file: {
    subject: 'The file',
    added: 'is used now, and was not in the plan',
    removed: 'is no longer used',
    changed: 'has changed',
  },
  template: { subject: 'The template', changed: 'renders differently' },
  pending: {
    subject: 'The state',
    added: 'has something to do or fails, and did not in the plan',
    removed: 'no longer has the changes that the plan showed',
    changed: 'has other pending changes than the plan showed',
  },
};

/** One sentence for each difference. */
export function differences(planned: readonly PlanItem[], present: readonly PlanItem[]): string[] {
  const byKey = (items: readonly PlanItem[], kind: string): Map<string, PlanItem> =>
    new Map(items.filter((item) => item.kind === kind).map((item) => [item.key, item]));
  const [oldStates, newStates] = [byKey(planned, 'state'), byKey(present, 'state')];
  const cameOrWent = new Set(
    [...oldStates.keys(), ...newStates.keys()].filter((key) => oldStates.has(key) !== newStates.has(key)),
  );
  return Object.entries(WORDINGS).flatMap(([kind, wording]) => {
    if (kind === 'order' && cameOrWent.size > 0) return [];
    const [before, after] = [byKey(planned, kind), byKey(present, kind)];
    const sentences = [...new Map([...before, ...after])].flatMap(([key, { label }]) => {
      const [old, now] = [before.get(key)?.digest, after.get(key)?.digest];
      if (old === now || (kind === 'pending' && cameOrWent.has(key))) return [];
      const predicate = wording[old === undefined ? 'added' : now === undefined ? 'removed' : 'changed'];
      return predicate ? [`${wording.subject} ${label} ${predicate}.`] : [];
    });
    const more = sentences.length - MOST_SENTENCES_OF_A_KIND;
    return more > 1 ? [...sentences.slice(0, -more), `There are ${more} more differences of this kind.`] : sentences;
  });
}
