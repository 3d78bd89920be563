import { dirname } from 'node:path';
import {
  absolutePath,
  bareLinesOf,
  diffRows,
  endingOf,
  lookThrough,
  readTextIfAny,
  terminated,
  textDiff,
} from '@muster/host';
import {
  coding,
  defineState,
  flag,
  fromFile,
  makedirs,
  type Plan,
  type PlanContext,
  planChange,
  type State,
  showChanges,
  sourcedTexts,
  textSources,
  texts,
} from '@muster/runtime';
import { unchanged } from '@muster/states';
import type { InferFields } from '@muster/values';
import { editOf } from '../edits/edit.ts';
import { missingParent, unlessBlocked } from './plans.ts';

const params = {
  name: absolutePath,
  text: texts.default([]).about('A text, or a list of texts. Each is added whole, unless the file has it.'),
  ...textSources,
  ...coding,
  makedirs,
  show_changes: showChanges,
};

interface Addition {
  readonly add: (text: string, chunks: readonly string[]) => string;
  readonly diff: (before: string, after: string) => string;
}

/** Whether the chunk's lines follow each other in the text, whatever their white space and the blank lines between. */
function holdsLines(text: string, chunk: string): boolean {
  const squeezed = (each: string): string =>
    bareLinesOf(each)
      .map((line) => line.replace(/\s+/g, ''))
      .filter(Boolean)
      .join('\n');
  return squeezed(chunk) === '' || `\n${squeezed(text)}\n`.includes(`\n${squeezed(chunk)}\n`);
}

function asLines(chunks: readonly string[], text: string): string {
  return chunks
    .flatMap(bareLinesOf)
    .map((line) => line + endingOf(text))
    .join('');
}

async function planAddition(
  args: InferFields<typeof params>,
  { add, diff }: Addition,
  context: PlanContext,
): Promise<Plan> {
  const path = args.name;
  const sourced = await sourcedTexts(args, context);
  const exists = lookThrough(path) !== undefined;
  const stored = readTextIfAny(path, args);
  const before = stored.text;
  const after = add(before, sourced.length > 0 ? sourced : args.text);
  const edit = editOf(path, stored, after, {});
  if (exists && !edit.changesFile) return unchanged(`${path} has the text`);
  context.services.witness?.restsOn(edit.diff);
  const changes =
    after === ''
      ? { new: path }
      : { diff: args.show_changes ? fromFile(context, path, diff(before, after)) : '<show_changes=False>' };
  const plan = planChange(
    { would: `${path} would get the text`, done: `${path} got the text` },
    {
      changes: exists ? changes : { new: path },
      async apply({ host }) {
        host.makeFolders(dirname(path));
        await (edit.changesFile ? edit.save(host) : host.replaceFile(path, ''));
        return { changes };
      },
    },
  );
  return unlessBlocked(missingParent(path, args.makedirs), plan);
}

export function additionStates(): State[] {
  return [
    defineState({
      name: 'file.append',
      summary: 'Make sure a file has some text, adding it at the end if not.',
      params: {
        ...params,
        ignore_whitespace: flag
          .default(true)
          .about('With False, the text must be in the file exactly, within a line or not.'),
      },
      plan(args, context) {
        const add: Addition['add'] = (text, chunks) => {
          const holds = (chunk: string): boolean =>
            args.ignore_whitespace
              ? holdsLines(text, chunk)
              : terminated(text).includes(asLines([chunk], text).trimEnd());
          const missing = chunks.filter((chunk) => !holds(chunk));
          return missing.length === 0 ? text : terminated(text) + asLines(missing, text);
        };
        // Salt leaves a blank line after each heading of this one diff.
        const diff: Addition['diff'] = (before, after) => diffRows(bareLinesOf(before), bareLinesOf(after)).join('\n');
        return planAddition(args, { add, diff }, context);
      },
    }),
    defineState({
      name: 'file.prepend',
      summary: 'Make sure a file has some text, adding it at the start if not.',
      params: { ...params, header: flag.default(false).about('The text counts only at the very start of the file.') },
      plan(args, context) {
        const add: Addition['add'] = (text, chunks) => {
          const preface = asLines(args.header ? chunks : chunks.filter((chunk) => !holdsLines(text, chunk)), text);
          return terminated(text).startsWith(preface) ? text : preface + text;
        };
        return planAddition(args, { add, diff: textDiff }, context);
      },
    }),
  ];
}
