import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { failed, type Plan, unchanged } from '@muster/states';
import {
  type Dict,
  type InferFields,
  isDict,
  isList,
  isTruthy,
  Schema,
  str,
  t,
  traverse,
  type Value,
} from '@muster/values';
import { ExecutionError } from '../../errors.ts';
import { fileMode, modeOrKeep, modeText } from '../../files/access.ts';
import {
  bytesOf,
  type Contents,
  fixedContents,
  openSource,
  type SourceFile,
  type SourceOptions,
  sourceList,
} from '../../files/contents.ts';
import { blankable, optionalText, showChanges, texts } from '../../files/parameters.ts';
import { absolutePath, lookThrough } from '../../files/paths.ts';
import { bareLinesOf, decodeText, encodeText } from '../../files/text.ts';
import { delimiter, flag, makedirs } from '../../parameters.ts';
import { renderText } from '../../rendering.ts';
import { defineState, type State, type StateContext } from '../define.ts';
import { attrs, withFlags } from './flags.ts';
import {
  ownerFrom,
  ownership,
  refuseSignatures,
  signatures,
  templating,
  verification,
  windowsOnly,
} from './parameters.ts';
import { discardingAfterwards } from './plans.ts';
import { planRegularFile } from './regular-file.ts';
import { renderSource, templateVariables } from './templates.ts';

/** What the states that write a whole file have in common. */
export const wholeFile = {
  name: absolutePath,
  ...ownership,
  makedirs,
  dir_mode: blankable(fileMode).about(
    "The mode of directories that makedirs creates. By default it follows the file's.",
  ),
  create: flag.default(true).about('With False, a file that does not exist is left that way.'),
  backup: optionalText.about("With minion, the old file is kept in the minion's cache."),
  show_changes: showChanges,
  encoding: optionalText,
  encoding_errors: t.oneOf(['strict', 'ignore', 'replace']).default('strict'),
  check_cmd: blankable(texts).about('A command that must accept a copy of the new file, whose path is appended to it.'),
  tmp_dir: blankable(absolutePath).about("Where check_cmd's copy is made."),
  tmp_ext: optionalText.about("The end of the name of check_cmd's copy."),
};

const params = {
  ...wholeFile,
  source: sourceList
    .default([])
    .about('A salt://, http(s):// or local file, or a list of which the first found is used.'),
  ...verification,
  keep_source: flag.default(true).about('Keeps a download in the cache.'),
  mode: blankable(modeOrKeep).about("With keep, the source's mode."),
  attrs,
  ...templating,
  replace: flag.default(true).about('With False, an existing file keeps its contents.'),
  contents: new Schema({ ...t.any.traits, verbatim: 'scalars' })
    .unlisted()
    .optional()
    .about('The text, or a list of lines.'),
  contents_pillar: texts.optional().about('The pillar key that holds the contents, or a list of keys.'),
  contents_grains: texts.optional().about('The grain that holds the contents, or a list of grains.'),
  contents_newline: flag.default(true).about('Ends the contents with a newline.'),
  contents_delimiter: delimiter,
  allow_empty: flag.default(true).about('With False, empty contents are a failure.'),
  follow_symlinks: flag.default(true).about('With False, a link at the path is replaced by the file.'),
  show_diff: flag.default(true).about('An older name for show_changes.'),
  new_file_diff: flag.default(false).about('Shows a diff for a new file too.'),
  ignore_ordering: flag.default(false).about('The order of lines alone is no reason to replace the file.'),
  ignore_whitespace: flag.default(false).about('White space alone is no reason to replace the file.'),
  ignore_comment_characters: texts.default([]).about('Comments that start so are no reason to replace the file.'),
  ...signatures,
  ...windowsOnly,
};

type Arguments = InferFields<typeof params>;

function lookedUp(data: Dict, what: string, keys: readonly string[], separator: string): Value {
  const values = keys.map((key) => {
    const value = traverse(data, key, separator);
    if (value === undefined) throw new ExecutionError(`there is no ${what} ${key}`);
    return value;
  });
  return values.length === 1 ? (values[0] ?? null) : values.map(str).join('\n');
}

function inlineValue(args: Arguments, { pillar, grains }: StateContext): Value | undefined {
  const { contents_pillar: pillarKeys, contents_grains: grainKeys, contents_delimiter: separator } = args;
  if (pillarKeys) return lookedUp(pillar, 'pillar key', pillarKeys, separator) ?? undefined;
  return grainKeys ? (lookedUp(grains, 'grain', grainKeys, separator) ?? undefined) : args.contents;
}

async function inlineContents(value: Value, args: Arguments, context: StateContext): Promise<Contents> {
  const { template, encoding, encoding_errors } = args;
  if (!args.allow_empty && !isTruthy(value))
    throw new ExecutionError('the contents are empty, and allow_empty is False');
  if (value instanceof Uint8Array && (!isUtf8(value) || value.includes(0))) {
    if (template) throw new ExecutionError('binary contents cannot be a template');
    return fixedContents(Buffer.from(value));
  }
  if (isDict(value) || (isList(value) && value.length === 0)) {
    throw new ExecutionError('the contents must be text or a list of lines. file.serialize writes other data');
  }
  const lines = texts.read(value).flatMap(bareLinesOf);
  let text = lines.map((line) => `${line}\n`).join('');
  if (!args.contents_newline) text = text.replace(/\n+$/, '');
  if (template) {
    const variables = templateVariables(args, context, { name: args.name });
    text = await renderText(context, { text, engine: template, saltenv: context.saltenv, variables });
  }
  return fixedContents(encodeText(text, encoding, encoding_errors));
}

/** Arguments that the state does not know reach its template as variables, and some trees rely on that. */
function strayArguments({ low }: StateContext): Record<string, Value> {
  const isStray = (key: string): boolean => !Object.hasOwn(params, key) && !/^(__|(state|fun|saltenv)$)/.test(key);
  return Object.fromEntries([...low].filter(([key]) => typeof key === 'string' && isStray(key)));
}

async function sourceContents(file: SourceFile, args: Arguments, context: StateContext): Promise<Contents> {
  const { name, user = null, group = null, mode, template } = args;
  if (!template) return file;
  const own = { name, source: file.source, user, group, mode: typeof mode === 'number' ? modeText(mode) : null };
  const variables = templateVariables(args, context, { ...strayArguments(context), ...own });
  const text = await renderSource(file, template, variables, context);
  return fixedContents(encodeText(text, args.encoding, args.encoding_errors));
}

/** Takes a file for the same if it differs only in ways that the state ignores. */
function tolerant(contents: Contents, args: Arguments): Contents {
  const { ignore_ordering, ignore_whitespace, ignore_comment_characters: commentMarks } = args;
  if (!ignore_ordering && !ignore_whitespace && commentMarks.length === 0) return contents;
  const essence = (bytes: Buffer): string => {
    const lines = bareLinesOf(decodeText(bytes)).flatMap((line) => {
      const code = commentMarks.reduce((rest, mark) => rest.split(mark)[0] ?? '', line);
      const kept = ignore_whitespace ? code.trim().replace(/\s+/g, ' ') : code;
      return kept.trim() === '' && (ignore_whitespace || code !== line) ? [] : [kept];
    });
    return (ignore_ordering ? lines.sort() : lines).join('\n');
  };
  return {
    body: () => contents.body(),
    isHeldBy: async (path) => essence(readFileSync(path)) === essence(bytesOf(await contents.body())),
  };
}

/** Named one by one, since a copy of all the arguments costs a twentieth of a state that changes nothing. */
function sourceOptions(args: Arguments, { saltenv }: StateContext): SourceOptions {
  const { name: target, source_hash, source_hash_name, skip_verify, use_etag, verify_ssl, proxy } = args;
  return { saltenv, target, source_hash, source_hash_name, skip_verify, use_etag, verify_ssl, proxy };
}

async function planManaged(args: Arguments, context: StateContext): Promise<Plan> {
  const { name: path, source } = args;
  const inline = [args.contents, args.contents_pillar, args.contents_grains].filter((each) => each !== undefined);
  if (inline.length + Math.min(source.length, 1) > 1) {
    return failed('Only one of source, contents, contents_pillar and contents_grains may be given');
  }
  if (args.mode === 'keep' && inline.length > 0) return failed('mode: keep needs a source to take the mode from');
  refuseSignatures(args);
  const value = inlineValue(args, context);
  const exists = (!args.create || !args.replace) && lookThrough(path) !== undefined;
  if (!args.create && !exists) return unchanged(`${path} does not exist, and create is False`);

  let file: SourceFile | undefined;
  let contents: Contents | undefined;
  if (args.replace || !exists) {
    if (source.length > 0) {
      file = await openSource(context, source, sourceOptions(args, context));
      contents = await sourceContents(file, args, context);
    } else if (value !== undefined) contents = await inlineContents(value, args, context);
  }
  let plan = await planRegularFile(
    {
      path,
      contents: contents && tolerant(contents, args),
      access: { ...(await ownerFrom(args, context)), mode: args.mode === 'keep' ? file?.mode : args.mode },
      makedirs: args.makedirs,
      dirMode: args.dir_mode,
      followLinks: args.follow_symlinks,
      showChanges: args.show_changes && args.show_diff,
      showNewFile: args.new_file_diff,
      isFromSource: file !== undefined,
      backup: args.backup,
      check: args,
    },
    context,
  );
  if (args.attrs !== undefined) plan = await withFlags(plan, path, args.attrs, context);
  return file && !args.keep_source ? discardingAfterwards(plan, file) : plan;
}

export function managedState(): State {
  return defineState({
    name: 'file.managed',
    summary: "Make sure of a file's contents, owner and mode.",
    params,
    feedsTemplate: (args) => ['template', 'source'].every((name) => isTruthy(args.get(name) ?? null)),
    plan: planManaged,
  });
}
