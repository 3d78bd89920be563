import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { type MinionConfig, minionPaths } from '@muster/config';
import { ExecutionError } from '@muster/host';
import { decode, encode, makePrivateFolder, removeFile, replaceFileDurably } from '@muster/protocol';
import { codeOf, type Infer, messageOf, t } from '@muster/values';

const VERSION = 1;
/** A day more than the longest `plan_ttl`. */
const KEPT_MS = 31 * 24 * 60 * 60 * 1000;
const MOST_PLANS = 1000;

/** One thing that a plan rests on. `key` and `digest` are keyed hashes, and `label` is masked. */
const planItem = t.record({
  kind: t.oneOf(['state', 'order', 'module', 'pillar', 'file', 'spare file', 'template', 'pending']),
  key: t.string,
  label: t.string,
  digest: t.string,
});
export type PlanItem = Infer<typeof planItem>;

const storedPlan = t.record({
  /** A plan counts as failed until its dry run has succeeded. */
  status: t.oneOf(['failed', 'ready', 'applied']),
  appliedBy: t.string.optional(),
  /** The key of its hashes. */
  salt: t.string,
  items: t.list(planItem),
});
export type StoredPlan = Infer<typeof storedPlan>;

const envelope = t.record({ version: t.int, plan: t.any });

/** What this minion's plans rest on, in one private file for each. Its users hold the state lock. */
export class PlanStore {
  readonly #folder: string;

  constructor(config: MinionConfig) {
    this.#folder = join(minionPaths(config).cacheDir, 'plans');
  }

  read(jid: string): StoredPlan | undefined {
    const path = join(this.#folder, jid);
    try {
      const { version, plan } = envelope.read(decode(readFileSync(path)));
      if (version <= VERSION) return storedPlan.read(plan);
    } catch (error) {
      if (codeOf(error) === 'ENOENT') return undefined;
      throw new ExecutionError(`the plan in ${path} cannot be read: ${messageOf(error)}`);
    }
    throw new ExecutionError(`the plan in ${path} was made by a later release of Muster`);
  }

  write(jid: string, plan: StoredPlan): void {
    makePrivateFolder(this.#folder);
    replaceFileDurably(join(this.#folder, jid), encode({ version: VERSION, plan }));
  }

  /** Removes the plans that no master would apply any more, and the oldest of too many. */
  prune(): void {
    const newestFirst = readdirSync(this.#folder)
      .map((name) => join(this.#folder, name))
      .map((path) => ({ path, age: Date.now() - statSync(path).mtimeMs }))
      .sort((a, b) => a.age - b.age);
    for (const [place, { path, age }] of newestFirst.entries())
      if (age > KEPT_MS || place >= MOST_PLANS) removeFile(path);
  }
}
