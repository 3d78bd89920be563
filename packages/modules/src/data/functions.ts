import { StoredDict } from '@muster/host';
import { anyValue, defineFunction, type ExecutionFunction, type FunctionContext } from '@muster/runtime';
import { type Dict, dict, equals, isList, readWord, Schema, t, type Value } from '@muster/values';

const storeOf = ({ config }: FunctionContext): StoredDict => new StoredDict(config, 'data');

/** Values that a minion keeps from one job to the next. */
export function dataFunctions(): ExecutionFunction[] {
  const key = t.text;
  const keys = new Schema<string | string[]>({
    expects: 'a key, or a list of keys',
    verbatim: 'scalars',
    convert: (given) => (isList(given) ? t.list(key).read(given) : key.read(given)),
  });
  const value = t.any.unlisted();
  const fallback = anyValue(null, 'What to return for a key that is not there.');
  const reader = (name: string, summary: string, pick: (values: Dict) => Value): ExecutionFunction =>
    defineFunction({ name, summary, hasSecretReturn: true, run: (_, context) => pick(storeOf(context).read()) });
  return [
    reader('data.load', "Return the minion's stored data.", (values) => values),
    reader('data.items', 'The same as data.load.', (values) => values),
    reader('data.keys', 'List the keys of the stored data.', (values) => [...values.keys()]),
    reader('data.values', 'List the stored values.', (values) => [...values.values()]),
    defineFunction({
      name: 'data.get',
      hasSecretReturn: true,
      summary: 'Return a stored value, or for a list of keys, a list of values.',
      example: 'release',
      params: { key: keys, default: fallback },
      run(bound, context) {
        const values = storeOf(context).read();
        const orDefault = (found: Value | undefined): Value => (found === undefined ? bound.default : found);
        if (!isList(bound.key)) return orDefault(values.get(bound.key));
        const found = bound.key.map((each) => values.get(each));
        return found.filter((each) => each !== undefined || bound.default !== null).map(orDefault);
      },
    }),
    defineFunction({
      name: 'data.has_key',
      summary: 'Say whether a value is stored under a key.',
      params: { key },
      run: (bound, context) => storeOf(context).read().has(bound.key),
    }),
    defineFunction({
      name: 'data.update',
      summary: 'Store a value on the minion.',
      example: 'release 7',
      params: { key, value },
      run: (bound, context) => storeOf(context).edit((values) => values.set(bound.key, bound.value).has(bound.key)),
    }),
    defineFunction({
      name: 'data.cas',
      summary: 'Store a value only if the key has the given old one, and say whether it had.',
      example: 'release 8 7',
      params: { key, value, old_value: value },
      run: (bound, context) =>
        storeOf(context).edit((values) => {
          const isCurrent = values.has(bound.key) && equals(values.get(bound.key) ?? null, bound.old_value);
          if (isCurrent) values.set(bound.key, bound.value);
          return isCurrent;
        }),
    }),
    defineFunction({
      name: 'data.pop',
      hasSecretReturn: true,
      summary: 'Remove a stored value, and return it.',
      params: { key, default: fallback },
      run: (bound, context) =>
        storeOf(context).edit((values) => {
          const found = values.get(bound.key) ?? null;
          return values.delete(bound.key) ? found : bound.default;
        }),
    }),
    defineFunction({
      name: 'data.dump',
      summary: 'Replace all the stored data.',
      example: "'{release: 7}'",
      params: {
        new_data: t
          .custom('a dictionary', (given) => t.dict.read(typeof given === 'string' ? readWord(given) : given))
          .unlisted(),
      },
      run: ({ new_data }, context) =>
        storeOf(context)
          .replace(new_data)
          .then(() => true),
    }),
    defineFunction({
      name: 'data.clear',
      summary: 'Remove all the stored data.',
      run: (_, context) =>
        storeOf(context)
          .replace(dict())
          .then(() => true),
    }),
  ];
}
