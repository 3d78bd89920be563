import { ExecutionError } from '@muster/host';
import { type Dict, dict, type Plain, t, traverse, type Value } from '@muster/values';
import { type Answer, bodyOf, NOT_FOUND } from './connection.ts';

export type Ask = (steps: readonly string[], body?: Plain) => Promise<Answer>;

const MAX_WRITE_ATTEMPTS = 10;

interface Place {
  readonly steps: string[];
  readonly isVersioned: boolean;
}

export interface Secret {
  /** None if it does not exist, or its latest version is deleted. */
  readonly data: Dict | undefined;
  /** Only in version 2 of the store. */
  readonly metadata: Dict | undefined;
}

const mount = t.record({ data: t.record({ path: t.string, type: t.string, options: t.dict.default(dict()) }) });
const stepsOf = (path: string): string[] => path.replace(/^\/|\/$/g, '').split('/');

/** Vault's key-value store, of either version. */
export class KeyValues {
  readonly #mounts: { steps: string[]; isVersioned: boolean }[] = [];

  constructor(private readonly ask: Ask) {}

  /** `written` is the start of the path that no minion had a say in. */
  async read(path: string, written = path): Promise<Secret> {
    const { steps, isVersioned } = await this.#placeOf(path, written);
    const answer = await this.ask(steps);
    const body = answer.status === NOT_FOUND ? answer.body : bodyOf(answer, `read ${path}`);
    const dictAt = (key: string): Dict | undefined => t.dict.optional().read(traverse(body, key));
    if (!isVersioned) return { data: dictAt('data'), metadata: undefined };
    return { data: dictAt('data:data'), metadata: dictAt('data:metadata') };
  }

  /** `edit` gives the new keys, or nothing to leave the secret alone. In version 2, no other writer's change is lost. */
  async update(path: string, written: string, edit: (data: Dict) => Dict | undefined): Promise<void> {
    const { steps, isVersioned } = await this.#placeOf(path, written);
    for (let attempt = 1; ; attempt++) {
      const before = await this.read(path, written);
      const data = edit(new Map(before.data));
      if (!data) return;
      const cas: Value = before.metadata?.get('version') ?? 0;
      const answer = await this.ask(steps, isVersioned ? { data, options: { cas } } : data);
      const wasOvertaken = isVersioned && String(answer.body.get('errors')).includes('check-and-set');
      if (!wasOvertaken || attempt === MAX_WRITE_ATTEMPTS) return void bodyOf(answer, `write ${path}`);
    }
  }

  async #placeOf(path: string, written: string): Promise<Place> {
    const steps = stepsOf(path);
    const isUnder = (known: readonly string[]): boolean => known.every((step, index) => step === steps[index]);
    const found = this.#mounts.find((each) => isUnder(each.steps)) ?? (await this.#mountOf(path));
    const rest = steps.slice(found.steps.length);
    if (!found.isVersioned) return { steps, isVersioned: false };
    // A path may be spelled as in Vault's API. But a minion called `data` must not lose its step.
    const isSpelledOut = `${stepsOf(written).join('/')}/`.startsWith(`${found.steps.join('/')}/data/`);
    return { steps: [...found.steps, 'data', ...rest.slice(isSpelledOut ? 1 : 0)], isVersioned: true };
  }

  /** Vault tells this to any token that may do something in the mount. */
  async #mountOf(path: string): Promise<Place> {
    const answer = await this.ask(['sys', 'internal', 'ui', 'mounts', ...stepsOf(path)]);
    const { data } = mount.read(bodyOf(answer, `say which store ${path} is in`));
    if (data.type !== 'kv' && data.type !== 'generic')
      throw new ExecutionError(`${path} is in a secrets engine of the type ${data.type}, and only kv is supported`);
    const found = { steps: stepsOf(data.path), isVersioned: data.options.get('version') === '2' };
    this.#mounts.push(found);
    return found;
  }
}
