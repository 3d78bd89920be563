import {
  anyValue,
  defineFunction,
  delimiter,
  type ExecutionFunction,
  type FunctionContext,
  flag,
} from '@muster/runtime';
import { type Dict, t } from '@muster/values';
import { appendToGrain, removeFromGrain, setGrain } from './edits.ts';
import { editGrains } from './store.ts';

async function saveGrains(
  context: FunctionContext,
  changes: Dict,
  { destructive, refresh_pillar }: { destructive: boolean; refresh_pillar: boolean },
): Promise<Dict> {
  await editGrains(context, ({ save }) => save(changes, destructive), refresh_pillar);
  return changes;
}

export function grainWriters(): ExecutionFunction[] {
  const destructive = flag.default(false).about('A value of None removes the key.');
  const refresh_pillar = flag.default(true).about('Compiles the pillar anew, since it may depend on the grains.');
  const force = flag.default(false).about('Allows a list or a dictionary to be replaced.');
  return [
    defineFunction({
      name: 'grains.setval',
      summary: 'Set a top-level grain in the grains file.',
      example: 'role web',
      outputter: 'nested',
      params: { key: t.text, val: t.any, destructive, refresh_pillar },
      run: (bound, context) => saveGrains(context, new Map([[bound.key, bound.val]]), bound),
    }),
    defineFunction({
      name: 'grains.setvals',
      summary: 'Set several top-level grains in the grains file.',
      example: "'{role: web, rack: 4}'",
      params: { grains: t.dict, destructive, refresh_pillar },
      run: (bound, context) => saveGrains(context, bound.grains, bound),
    }),
    defineFunction({
      name: 'grains.set',
      summary: 'Set a grain, or a part of one, in the grains file.',
      example: 'site:rack 4',
      params: { key: t.text, val: anyValue('', 'The new value.'), force, destructive, delimiter },
      run: (bound, context) => editGrains(context, (editor) => setGrain(editor, bound)),
    }),
    defineFunction({
      name: 'grains.append',
      summary: 'Add an item, or the items of a list, to a grain that is a list.',
      example: 'roles cache',
      params: {
        key: t.text,
        val: t.any,
        convert: flag.default(false).about('Turns a grain that is not a list into one.'),
        delimiter,
      },
      run: (bound, context) => editGrains(context, (editor) => appendToGrain(editor, bound)),
    }),
    defineFunction({
      name: 'grains.remove',
      summary: 'Take an item out of a grain that is a list.',
      example: 'roles cache',
      params: { key: t.text, val: t.any, delimiter },
      run: (bound, context) => editGrains(context, (editor) => removeFromGrain(editor, bound)),
    }),
    defineFunction({
      name: 'grains.delval',
      summary: 'Set a grain to None in the grains file.',
      example: 'role',
      params: { key: t.text, destructive, force },
      run: (bound, context) =>
        editGrains(context, (editor) => setGrain(editor, { ...bound, val: null, delimiter: ':' })),
    }),
    defineFunction({
      name: 'grains.delkey',
      summary: 'Remove a grain from the grains file.',
      example: 'role',
      params: { key: t.text, force },
      run: (bound, context) =>
        editGrains(context, (editor) => setGrain(editor, { ...bound, val: null, delimiter: ':', destructive: true })),
    }),
  ];
}
