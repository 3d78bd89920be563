import {
  absolutePath,
  accessChanges,
  fileMode,
  isEmpty,
  lookThrough,
  missingAccount,
  readTextFile,
  readTextIfAny,
} from '@muster/host';
import {
  accumulatedFor,
  blankable,
  coding,
  defineState,
  encoding,
  flag,
  fromFile,
  type Plan,
  type PlanContext,
  planSteps,
  type State,
  showChanges,
  sourcedTexts,
  textSources,
  typedValue,
} from '@muster/runtime';
import { failed, unchanged } from '@muster/states';
import { type Dict, type Plain, str, t } from '@muster/values';
import { blockParameters, blockPlacement, withBlock } from '../edits/block.ts';
import { commentedOut, commentParameters, isCommentedOut, isUncommented, uncommented } from '../edits/comments.ts';
import { type Edit, editFile, editOf } from '../edits/edit.ts';
import { keyValueParameters, withKeyValues } from '../edits/key-values.ts';
import { datedSuffix, lineParameters, withLineEdit } from '../edits/line.ts';
import { backslashLiteral, replaceParameters, withReplacement } from '../edits/replace.ts';
import { ownerFrom, ownership } from './parameters.ts';
import { missingParent, unlessBlocked } from './plans.ts';

const name = absolutePath;
const ignoreIfMissing = flag.default(false).about('A file that does not exist is no failure.');

function planEdit(context: PlanContext, path: string, edit: Edit, preview?: Plain): Plan {
  if (!edit.changesFile) return unchanged(`${path} needs no change`);
  context.services.witness?.restsOn(edit.diff);
  const changes = { diff: fromFile(context, path, edit.shown()) };
  return planSteps(path, [
    {
      verb: 'edited',
      changes: preview ?? changes,
      async apply({ host }) {
        await edit.save(host);
        return { changes };
      },
    },
  ]);
}

/** The accumulators that this state requires, so that two blocks of one file can have their own. Failing that, all. */
function accumulatedLines(path: string, context: PlanContext): string[] {
  const accumulators = [...(accumulatedFor(context, path) ?? [])];
  const required = context.run.required().filter((low) => low.get('fun') === 'accumulated');
  const own = accumulators.filter(([accumulator]) =>
    required.some((low) => str(low.get('name') ?? null) === accumulator),
  );
  return (own.length > 0 ? own : accumulators).flatMap(([, lines]) => lines.map(str));
}

function lineState(): State {
  return defineState({
    name: 'file.line',
    summary: 'Add, replace or delete one line of a file.',
    params: {
      name,
      ...lineParameters,
      create: flag.default(false).about('Creates the file if it does not exist.'),
      ...ownership,
      file_mode: blankable(fileMode),
    },
    async plan(args, context) {
      const path = args.name;
      const stats = lookThrough(path);
      if (!stats && !args.create && args.quiet) return unchanged(`${path} does not exist`);
      const before = args.create ? readTextIfAny(path) : readTextFile(path);
      const backup = stats && args.backup ? datedSuffix() : undefined;
      const edit = editOf(path, before, withLineEdit(before.text, args), { ...args, backup });
      const access = { ...(await ownerFrom(args, context)), mode: args.file_mode };
      const corrections = stats ? accessChanges(access, stats) : { new: path };
      if (!edit.changesFile && isEmpty(corrections)) return unchanged(`${path} needs no change`);
      context.services.witness?.restsOn(edit.diff);
      const changes = edit.changesFile ? { diff: fromFile(context, path, edit.shown(), access.mode) } : corrections;
      const plan = planSteps(path, [
        {
          verb: 'edited',
          changes,
          async apply({ host }) {
            if (stats) host.setAccess(path, access, true);
            else await host.replaceFile(path, '', access);
            await edit.save(host);
          },
        },
      ]);
      return unlessBlocked(missingAccount(access) ?? missingParent(path, false), plan);
    },
  });
}

function keyValueState(): State {
  return defineState({
    name: 'file.keyvalue',
    summary: 'Make sure of the values of some keys in a file of keys and values.',
    params: {
      name,
      key: t.text.optional(),
      value: typedValue.optional(),
      key_values: blankable(t.dict).about('Several keys with their values, in place of key and value.'),
      ...keyValueParameters,
      search_only: flag.default(false).about('Changes nothing.'),
      show_changes: showChanges,
      ignore_if_missing: ignoreIfMissing,
      create_if_missing: flag.default(false),
    },
    plan(args, context) {
      const { name: path, key, value, key_values } = args;
      const single: Dict | undefined = key === undefined || value === undefined ? undefined : new Map([[key, value]]);
      const wanted = key_values?.size ? key_values : single;
      if (!wanted || (single && wanted !== single)) return failed('Give either key and value, or key_values');
      const exists = lookThrough(path) !== undefined;
      if (!exists && args.ignore_if_missing && !args.create_if_missing) return unchanged(`${path} does not exist`);
      const before = args.create_if_missing ? readTextIfAny(path) : readTextFile(path);
      const { text, report } = withKeyValues(before.text, wanted, args);
      if (args.search_only) return unchanged(`${path} ${text === before.text ? 'has' : 'lacks'} the values`);
      const shown = () => (args.show_changes ? report : '<show_changes=False>');
      return planEdit(context, path, { ...editOf(path, before, text, {}), shown });
    },
  });
}

export function editStates(): State[] {
  return [
    lineState(),
    keyValueState(),
    defineState({
      name: 'file.replace',
      summary: 'Replace what a regular expression matches in a file.',
      params: {
        name,
        ...replaceParameters,
        show_changes: showChanges,
        ignore_if_missing: ignoreIfMissing,
        backslash_literal: backslashLiteral,
        encoding,
      },
      plan(args, context) {
        if (args.ignore_if_missing && !lookThrough(args.name)) return unchanged(`${args.name} does not exist`);
        return planEdit(
          context,
          args.name,
          editFile(args.name, (text) => withReplacement(text, args), args),
        );
      },
    }),
    defineState({
      name: 'file.blockreplace',
      summary: 'Make sure of what a file holds between two marker lines.',
      params: { name, ...blockParameters, ...blockPlacement, ...textSources, show_changes: showChanges },
      async plan(args, context) {
        const gathered = accumulatedLines(args.name, context).reduce(
          (text, line) => (text === '' ? line : `${text}\n${line}`),
          args.content,
        );
        const content = gathered + (await sourcedTexts(args, context)).join('');
        return planEdit(
          context,
          args.name,
          editFile(args.name, (text) => withBlock(text, { ...args, content }), args),
        );
      },
    }),
    defineState({
      name: 'file.comment',
      summary: 'Comment out the lines that a regular expression matches.',
      params: {
        name,
        ...commentParameters,
        ...coding,
        ignore_missing: flag.default(false).about('It is no failure if no line matches, commented out or not.'),
      },
      plan(args, context) {
        const before = readTextFile(args.name, args);
        const edit = editOf(args.name, before, commentedOut(before.text, args), args);
        if (!edit.changesFile && !args.ignore_missing && !isCommentedOut(before.text, args)) {
          return failed(`No line of ${args.name} matches ${args.regex}`);
        }
        return planEdit(context, args.name, edit, { [args.name]: 'updated' });
      },
    }),
    defineState({
      name: 'file.uncomment',
      summary: 'Uncomment the lines that a regular expression matches.',
      params: { name, ...commentParameters, ...coding },
      plan(args, context) {
        const before = readTextFile(args.name, args);
        const edit = editOf(args.name, before, uncommented(before.text, args), args);
        if (!edit.changesFile && !isUncommented(before.text, args))
          return failed(`No line of ${args.name} matches ${args.regex}`);
        return planEdit(context, args.name, edit, { [args.name]: 'updated' });
      },
    }),
  ];
}
