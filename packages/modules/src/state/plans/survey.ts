import { customRoot, readManifest } from '@muster/custom';
import { withoutCredentials } from '@muster/host';
import type { MinionRuntime, PlanItem, Witness } from '@muster/runtime';
import { type Chunk, lowOf, type Outcome } from '@muster/states';
import { canonicalText, type Dict, isDict, isList, isTruthy, str, type Value } from '@muster/values';
import type { Watcher } from '../execution.ts';
import { Basis } from './basis.ts';
import { lookUpNamedFiles, lookUpSyncedFiles } from './named-files.ts';
import { addressOf, type PinnedFile, type PinnedFiles } from './pinned-files.ts';
import { withServices } from './views.ts';

/** Below this, a dictionary counts as one value. */
const PILLAR_DEPTH = 4;
/** What differs in every run of a command, or of a state within a state. */
const PASSING_FIELDS = [
  { beside: 'retcode', fields: ['pid'] },
  { beside: '__run_num__', fields: ['start_time', 'duration'] },
];

/** The states of one `names` count as one. */
export const stateName = ({ module, id }: Chunk): string => `${module} ${id}`;
/** Without the name, which is often a command with values from the pillar. */
const stateLabel = ({ module, fun, id }: Chunk): string => `${withoutCredentials(id)} (${module}.${fun})`;
export const fileContent = ({ facts }: PinnedFile): string => (facts ? `${facts.hash} ${facts.mode}` : 'absent');

/** Lists are sorted too, since Python makes them from sets. */
function lasting(value: Value): Value {
  if (isList(value)) return value.map((member) => canonicalText(lasting(member))).sort();
  if (!isDict(value)) return value;
  const passing = PASSING_FIELDS.flatMap(({ beside, fields }) => (value.has(beside) ? fields : []));
  return new Map(
    [...value].filter(([key]) => !passing.includes(str(key))).map(([key, member]) => [key, lasting(member)]),
  );
}

/** A comment may say more than the changes do, such as whether a service is started or restarted. */
function pendingOf({ result, changes = null, comment, isRehearsed }: Outcome): Value {
  if (!isRehearsed) return [result, lasting(changes), comment];
  // This one is in the words of someone's own code, and counts only if it is all that there is.
  return [result, isTruthy(changes) ? lasting(changes) : comment.split(/\W+/).sort()];
}

/** What one state has met in the dry run. */
interface Trail {
  readonly files: Map<string, PinnedFile>;
  readonly deferred: (() => Value | Promise<Value>)[];
}

/** Follows a dry run, and makes the basis of a plan from it. */
export class Survey implements Watcher {
  readonly basis: Basis;
  /** The files of the states that have something to do. */
  readonly needed = new Map<string, PinnedFile>();
  /** By state and subject, the digests of what the real run is held to. */
  readonly confirmed = new Map<string, Set<string>>();
  /** For what belongs to no state's own work, such as conditions. */
  readonly runtime: MinionRuntime;
  /** By the chunk's arguments, which a listener's reaction shares with its state. */
  readonly #trails = new Map<Chunk['args'], Trail>();
  readonly #order = new Set<string>();

  /** `dry` reads files without making them count. */
  constructor(
    private readonly dry: MinionRuntime,
    private readonly pinned: PinnedFiles,
    salt: string,
  ) {
    this.basis = new Basis(salt);
    this.runtime = withServices(dry, { files: pinned.view((file) => this.addFile('file', file)) });
    this.#addPillar(dry.pillar, []);
    for (const { path, hash } of readManifest(customRoot(dry.config)).files)
      this.basis.add('module', path, `_${path}`, hash);
  }

  /** A spare file is one that the real run may use as it is now. A change in it alone is no difference. */
  addFile(kind: 'file' | 'spare file', file: PinnedFile): void {
    this.basis.add(kind, addressOf(file), kind === 'file' ? addressOf(file) : '', fileContent(file));
  }

  readonly runtimeFor = (chunk: Chunk): MinionRuntime => {
    const trail = this.#trailOf(chunk);
    const files = this.pinned.view((file) => {
      trail.files.set(addressOf(file), file);
      this.addFile('file', file);
    });
    const confirm: Witness['confirm'] = (subject, values) => {
      const key = this.basis.digestOf(`${stateName(chunk)} ${subject}`);
      const digests = this.confirmed.get(key) ?? new Set();
      this.confirmed.set(key, digests);
      for (const value of values) digests.add(this.basis.digestOf(value));
    };
    const witness: Witness = {
      confirm,
      rendered: (path, source, text) => {
        const label = `${path === undefined ? '' : `salt://${path} `}of the state ${stateLabel(chunk)}`;
        this.basis.add('template', `${stateName(chunk)} ${path}`, label, text);
        confirm(templateSubject(path, source), [text], '');
      },
      restsOn: (look) => void trail.deferred.push(look),
    };
    return withServices(this.dry, { files, witness });
  };

  started(chunk: Chunk): void {
    // A listener's reaction is no state of its own, and is there only if it is triggered.
    if (chunk.fun === 'mod_watch') return;
    const low = lowOf(chunk);
    // One new state renumbers all that follow.
    low.delete('order');
    this.basis.add('state', stateName(chunk), stateLabel(chunk), canonicalText(low));
    this.#order.add(`${stateName(chunk)} ${chunk.position === undefined ? '' : str(chunk.name)}`);
  }

  async finished(chunk: Chunk, outcome: Outcome): Promise<void> {
    const trail = this.#trailOf(chunk);
    const isPending = outcome.result !== true || isTruthy(outcome.changes ?? null);
    const details: string[] = [];
    for (const look of isPending ? trail.deferred : [])
      details.push(
        canonicalText(
          await Promise.resolve()
            .then(look)
            .catch(() => null),
        ),
      );
    // A state that has looked for itself knows better which of its sources count.
    const kind = trail.files.size > 0 ? 'spare file' : 'file';
    const files = this.pinned.view((file) => {
      this.addFile(kind, file);
      if (kind === 'file') trail.files.set(addressOf(file), file);
    });
    const looking = withServices(this.dry, { files });
    // What cannot be looked up now is refused if the real run asks for it.
    await lookUpNamedFiles(looking, chunk).catch(() => {});
    await lookUpSyncedFiles(looking, chunk, this.dry).catch(() => {});
    this.#trails.delete(chunk.args);
    if (!isPending) return;
    const pending = [chunk.position === undefined ? null : chunk.name, pendingOf(outcome), details.sort()];
    this.basis.add('pending', stateName(chunk), stateLabel(chunk), canonicalText(pending));
    // Fetching a file ahead would do the work of these states, or undo it.
    if (!/^(not_)?cached$/.test(chunk.fun)) for (const [address, file] of trail.files) this.needed.set(address, file);
  }

  /** Call it once the run has ended. */
  items(): PlanItem[] {
    this.basis.add('order', '', 'the states', [...this.#order].join('\n'));
    return this.basis.items((label) => this.dry.services.secrets.shared(label));
  }

  #trailOf(chunk: Chunk): Trail {
    const trail = this.#trails.get(chunk.args) ?? { files: new Map(), deferred: [] };
    this.#trails.set(chunk.args, trail);
    return trail;
  }

  #addPillar(pillar: Dict, above: readonly Value[]): void {
    for (const [key, value] of pillar) {
      const path = [...above, key];
      if (isDict(value) && value.size > 0 && path.length < PILLAR_DEPTH) this.#addPillar(value, path);
      else this.basis.add('pillar', canonicalText(path), path.map(str).join(':'), canonicalText(value));
    }
  }
}

export const templateSubject = (path: string | undefined, source: string): string => `template ${path} ${source}`;
