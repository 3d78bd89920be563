import { defineState, delimiter, flag, type Plan, type PlanContext, planChange, type State } from '@muster/runtime';
import { type Applied, failed, unchanged } from '@muster/states';
import { equals, isList, isTruthy, type Plain, t, toValue, traverse, type Value } from '@muster/values';
import { type Assignment, setGrain } from './functions/edits.ts';
import { editGrains } from './functions/store.ts';

interface Place {
  readonly name: string;
  readonly delimiter: string;
}

function grainAt({ name, delimiter }: Place, { grains }: PlanContext): Value | undefined {
  return traverse(grains, name, delimiter);
}

function appliedOf(edited: Plain): Applied & { readonly changes: Value } {
  const { result, comment, changes } = t
    .record({ result: t.boolean, comment: t.string, changes: t.any })
    .read(toValue(edited));
  return { result, comment, changes };
}

/** `reported` is given the top-level grain as it was saved. */
function planSet(
  place: Place,
  settings: Pick<Assignment, 'val' | 'force'> & { destructive?: boolean },
  context: PlanContext,
  preview: Plain,
  reported: (saved: Value) => Plain = () => preview,
): Plan {
  const assignment = { key: place.name, delimiter: place.delimiter, destructive: false, ...settings };
  const trial = appliedOf(setGrain({ grains: context.grains, save() {} }, assignment));
  if (!trial.result) return failed(trial.comment);
  // The preview leaves out the value that is replaced.
  context.services.witness?.restsOn(() => traverse(context.grains, place.name, place.delimiter) ?? null);
  return planChange(
    { would: `Would change the grain ${place.name}`, done: `Changed the grain ${place.name}` },
    {
      changes: preview,
      async apply(acting) {
        const saved = appliedOf(await editGrains(acting, (editor) => setGrain(editor, assignment)));
        return saved.result ? { changes: reported(saved.changes) } : saved;
      },
    },
  );
}

const itemsOf = (value: Value): Value[] => (isList(value) ? value : [value]);
const lists = (list: readonly Value[], item: Value): boolean => list.some((member) => equals(member, item));

export function grainStates(): State[] {
  const place = { name: t.text, delimiter };
  const force = flag.default(false).about('Allows a list or a dictionary to be replaced.');
  const notAList = ({ name }: Place): Plan => failed(`The grain ${name} is not a list`);
  return [
    defineState({
      name: 'grains.exists',
      summary: 'Fail unless a grain exists.',
      params: place,
      plan: (args, context) =>
        grainAt(args, context) === undefined
          ? failed(`There is no grain ${args.name}`)
          : unchanged(`The grain ${args.name} exists`),
    }),
    defineState({
      name: 'grains.present',
      summary: 'Make sure that a grain has a value.',
      params: { ...place, value: t.any, force },
      plan(args, context) {
        const { name, value } = args;
        const present = grainAt(args, context);
        if (present !== undefined && equals(present, value)) return unchanged(`The grain ${name} has this value`);
        return planSet(
          args,
          { val: value, force: args.force },
          context,
          present === undefined ? { new: name } : { changed: { [name]: value } },
          (saved) => saved,
        );
      },
    }),
    defineState({
      name: 'grains.absent',
      summary: 'Make sure that a grain is None, or gone.',
      params: { ...place, destructive: flag.default(false).about('Removes the key too.'), force },
      plan(args, context) {
        const { name, destructive } = args;
        const present = grainAt(args, context);
        if (present === undefined || (present === null && !destructive))
          return unchanged(`The grain ${name} is not set`);
        return planSet(
          args,
          { val: null, destructive, force: args.force },
          context,
          destructive ? { deleted: name } : { grain: name, value: null },
        );
      },
    }),
    defineState({
      name: 'grains.list_present',
      summary: 'Make sure that a grain lists one or more items.',
      params: { ...place, value: t.any },
      plan(args, context) {
        const present = grainAt(args, context);
        const list = isTruthy(present ?? null) ? present : [];
        if (!isList(list)) return notAList(args);
        const missing = itemsOf(args.value).filter((item) => !lists(list, item));
        if (missing.length === 0) return unchanged(`The grain ${args.name} lists this`);
        return planSet(args, { val: [...list, ...missing], force: true }, context, { new: present ?? '' }, (saved) => ({
          new: saved,
        }));
      },
    }),
    defineState({
      name: 'grains.list_absent',
      summary: 'Make sure that a grain does not list one or more items.',
      params: { ...place, value: t.any },
      plan(args, context) {
        const present = grainAt(args, context);
        const list = isTruthy(present ?? null) ? present : [];
        if (!isList(list)) return notAList(args);
        const deleted = itemsOf(args.value).filter((item) => lists(list, item));
        if (deleted.length === 0) return unchanged(`The grain ${args.name} does not list this`);
        return planSet(args, { val: list.filter((item) => !lists(deleted, item)), force: true }, context, { deleted });
      },
    }),
    defineState({
      name: 'grains.append',
      summary: 'Add an item to a grain that exists.',
      params: {
        ...place,
        value: t.any,
        convert: flag.default(false).about('Turns a grain that is not a list into one.'),
      },
      plan(args, context) {
        const present = grainAt(args, context);
        if (present === undefined) return failed(`There is no grain ${args.name}`);
        if (!isList(present) && !args.convert) return notAList(args);
        const list = present === null ? [] : itemsOf(present);
        if (isList(present) && lists(list, args.value)) return unchanged(`The grain ${args.name} lists this`);
        return planSet(args, { val: [...list, args.value], force: true }, context, { added: args.value });
      },
    }),
  ];
}
