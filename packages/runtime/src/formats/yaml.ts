import { randomBytes } from 'node:crypto';
import { ExecutionError } from '@muster/host';
import { type Dict, dumpYaml, equals, isDict, isList, mergeDeep, parseYaml, type Value } from '@muster/values';
import { type Format, flagOf, mergeable, numberOf } from './format.ts';

function write(value: Value, options: Dict): string {
  const text = dumpYaml(value, {
    flow: flagOf(options, 'default_flow_style') ?? null,
    allowUnicode: flagOf(options, 'allow_unicode') ?? false,
    sortKeys: flagOf(options, 'sort_keys') ?? true,
    indent: numberOf(options, 'indent'),
    width: numberOf(options, 'width'),
  });
  // As in Salt, the marker of `explicit_end` goes with the last line break.
  return (flagOf(options, 'explicit_start') ? '---\n' : '') + text.replace(/\n(\.\.\.\n)?$/, '');
}

/**
 * Readers of YAML disagree on what `0640`, `on`, `1.10`, `'1e3'` or a date is, so only its spelling keeps such a scalar's
 * meaning for all of them. Each goes through a merge as a token, and is spelled out again afterwards.
 */
class Spellings {
  readonly #prefix = `x${randomBytes(6).toString('hex')}`;
  readonly #tokens = new Map<string, string>();
  readonly #scalars = new Map<Value, { value: Value; written: string }>();

  tokenFor(value: Value, written: string): Value {
    const isDoubtful = typeof value !== 'string' || /^([-+.]?\d[\w.:+ -]*|[yn])$/i.test(value);
    if (!isDoubtful || written.includes('\n') || `${written}\n` === dumpYaml(value)) return value;
    const token = this.#tokens.get(written) ?? `${this.#prefix}${this.#tokens.size}x`;
    this.#tokens.set(written, token);
    this.#scalars.set(token, { value, written });
    return token;
  }

  resolved(node: Value): Value {
    if (isList(node)) return node.map((item) => this.resolved(item));
    if (isDict(node)) return new Map([...node].map(([key, value]) => [this.resolved(key), this.resolved(value)]));
    const scalar = this.#scalars.get(node);
    return scalar ? scalar.value : node;
  }

  /** What of `data` differs from `held`, under the keys that `held` has for it. */
  differing(held: Dict, data: Dict): Dict {
    const keys = new Map([...held.keys()].map((key) => [this.resolved(key), key]));
    const changed: Dict = new Map();
    for (const [name, value] of data) {
      // SLS files quote a key such as 'on' to mean what the file writes bare.
      const bare = typeof name === 'string' ? this.#tokens.get(name) : undefined;
      const key = keys.get(name) ?? (bare !== undefined && held.has(bare) ? bare : name);
      const old = held.get(key);
      if (isDict(old) && isDict(value)) changed.set(key, this.differing(old, value));
      else if (old === undefined || !equals(this.resolved(old), value)) changed.set(key, value);
    }
    return changed;
  }

  spelled(text: string): string {
    return text.replace(new RegExp(`${this.#prefix}\\d+x`, 'g'), (token) => this.#scalars.get(token)?.written ?? token);
  }
}

export const yaml: Format = {
  writeOptions: [
    'default_flow_style',
    'allow_unicode',
    'indent',
    'width',
    'sort_keys',
    'explicit_start',
    'explicit_end',
  ],
  readOptions: [],
  write,
  read: (text) => parseYaml(text),
  merge(text, data, _, options) {
    const tag = /(?:^|[:-] +)(!!(?:set|omap|pairs))\s/m.exec(text)?.[1];
    if (tag) throw new ExecutionError(`the file has a ${tag}, which a merge would turn into a list`);
    const spellings = new Spellings();
    const read = parseYaml(text, { reviver: (value, written) => spellings.tokenFor(value, written) });
    if (spellings.resolved(read) === null) return undefined;
    const held = mergeable(read);
    const merged = mergeDeep(held, spellings.differing(held, data));
    return {
      before: mergeable(spellings.resolved(held)),
      after: mergeable(spellings.resolved(merged)),
      text: spellings.spelled(write(merged, options)),
    };
  },
};
