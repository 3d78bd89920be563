import { ExecutionError } from '@muster/host';
import {
  anyValue,
  defineFunction,
  deserialize,
  type ExecutionFunction,
  environmentOf,
  type FunctionContext,
  flag,
  moot,
  updateInPlace,
} from '@muster/runtime';
import { type Dict, deepCopy, dict, str, t, traverse, type Value } from '@muster/values';

async function formulaDefaults(context: FunctionContext, folder: string): Promise<Value> {
  for (const format of ['yaml', 'json']) {
    const contents = await context.services.files.read(
      `${folder}/defaults.${format}`,
      environmentOf(context, undefined),
    );
    if (contents) return deserialize(format, contents.toString()) ?? dict();
  }
  return null;
}

function destination(dest: Dict | undefined, isInPlace: boolean): Dict {
  if (!isInPlace) return deepCopy(dest ?? dict());
  if (!dest) throw new ExecutionError('None cannot be changed in place: pass in_place=False and use the result');
  return dest;
}

export function defaultsFunctions(): ExecutionFunction[] {
  const merge_lists = flag.default(false).about('Joins lists instead of replacing them.');
  const convert_none = moot('With False, Salt fails on None.');
  const noneAsEmpty = t.dict.optional();
  return [
    defineFunction({
      name: 'defaults.merge',
      summary: 'Lay one dictionary over another, changing the first unless in_place is False.',
      params: { dest: noneAsEmpty, src: noneAsEmpty, merge_lists, in_place: flag.default(true), convert_none },
      run: ({ dest, src = dict(), merge_lists: mergeLists, in_place }) =>
        updateInPlace(destination(dest, in_place), src, mergeLists),
    }),
    defineFunction({
      name: 'defaults.update',
      summary: 'Fill each member of a dictionary with defaults.',
      params: {
        dest: noneAsEmpty,
        defaults: noneAsEmpty,
        merge_lists: flag.default(true),
        in_place: flag.default(true),
        convert_none,
      },
      run({ dest, defaults = dict(), merge_lists: mergeLists, in_place }) {
        const filled = destination(dest, in_place);
        for (const [name, member] of filled) {
          filled.set(
            name,
            updateInPlace(deepCopy(defaults), t.dict.default(dict()).readAt(str(name), member), mergeLists),
          );
        }
        return filled;
      },
    }),
    defineFunction({
      name: 'defaults.deepcopy',
      summary: 'Return a copy that shares nothing with the original.',
      params: { source: t.any },
      run: ({ source }) => deepCopy(source),
    }),
    defineFunction({
      name: 'defaults.get',
      summary: "Look a value up in a formula's defaults.yaml or defaults.json.",
      example: 'core:users:root',
      params: { key: t.text, default: anyValue('', 'What to return for a key that is not there.') },
      async run(bound, context) {
        const [formula = '', ...keys] = bound.key.split(':');
        const defaults = await formulaDefaults(context, formula.replaceAll('.', '/'));
        const found = keys.length === 0 ? defaults : traverse(defaults, keys.join(':'));
        return found === undefined ? bound.default : found;
      },
    }),
  ];
}
