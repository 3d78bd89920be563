import { isUtf8 } from 'node:buffer';
import { bareLinesOf, ExecutionError, encodeText, lookThrough, modeOrKeep, modeText } from '@muster/host';
import {
  blankable,
  type Contents,
  defineState,
  delimiter,
  fixedContents,
  flag,
  moot,
  openSource,
  type Plan,
  type PlanContext,
  refuseOwnSource,
  renderSource,
  renderText,
  type SourceFile,
  type SourceOptions,
  type State,
  signatures,
  sourceList,
  strayArguments,
  templateVariables,
  templating,
  texts,
  typedValue,
  verification,
} from '@muster/runtime';
import { failed, unchanged } from '@muster/states';
import { type Dict, type InferFields, isDict, isList, isTruthy, str, traverse, type Value } from '@muster/values';
import { attrs, withFlags } from './flags.ts';
import { selinux, withLabel } from './label.ts';
import { keepSource, ownerFrom, windowsAccess } from './parameters.ts';
import { discardingAfterwards } from './plans.ts';
import { planRegularFile } from './regular-file.ts';
import { wantedContents, wholeFile } from './whole-file.ts';

const params = {
  ...wholeFile,
  source: sourceList
    .default([])
    .about('A salt://, http(s):// or local file, or a list of which the first found is used.'),
  ...verification,
  keep_source: keepSource,
  mode: blankable(modeOrKeep).about("With keep, the source's mode."),
  attrs,
  ...templating,
  replace: flag.default(true).about('With False, an existing file keeps its contents.'),
  contents: typedValue.unlisted().optional().about('The text, or a list of lines.'),
  contents_pillar: texts.optional().about('The pillar key that holds the contents, or a list of keys.'),
  contents_grains: texts.optional().about('The grain that holds the contents, or a list of grains.'),
  contents_newline: flag.default(true).about('Ends the contents with a newline.'),
  contents_delimiter: delimiter.ifEmpty(':'),
  allow_empty: flag.default(true).about('With False, empty contents are a failure.'),
  show_diff: flag.default(true).about('An older name for show_changes.'),
  file_mode: moot('Salt warns of it and goes on. mode gives the mode.'),
  selinux,
  ...signatures,
  ...windowsAccess,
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

function inlineValue(args: Arguments, { pillar, grains }: PlanContext): Value | undefined {
  const { contents_pillar: pillarKeys, contents_grains: grainKeys, contents_delimiter: separator } = args;
  if (pillarKeys) return lookedUp(pillar, 'pillar key', pillarKeys, separator) ?? undefined;
  return grainKeys ? (lookedUp(grains, 'grain', grainKeys, separator) ?? undefined) : args.contents;
}

async function inlineContents(value: Value, args: Arguments, context: PlanContext): Promise<Contents> {
  const { template, encoding, encoding_errors } = args;
  if (!args.allow_empty && !isTruthy(value))
    throw new ExecutionError('the contents are empty, and allow_empty is False');
  if (value instanceof Uint8Array && (!isUtf8(value) || value.includes(0))) {
    if (template) throw new ExecutionError('binary contents cannot be a template');
    return fixedContents(Buffer.from(value));
  }
  // A key that leads to a dictionary most likely stops a level too high.
  if ((isDict(value) && args.contents === undefined) || (isList(value) && value.length === 0)) {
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

async function sourceContents(file: SourceFile, args: Arguments, context: PlanContext): Promise<Contents> {
  const { name, user = null, group = null, mode, template } = args;
  if (!template) return file;
  const own = { name, source: file.source, user, group, mode: typeof mode === 'number' ? modeText(mode) : null };
  const variables = templateVariables(args, context, { ...strayArguments(context, params), ...own });
  const { encoding, encoding_errors } = args;
  await refuseOwnSource(file, name, args.follow_symlinks);
  return fixedContents(await renderSource(file, { engine: template, variables, encoding, encoding_errors }, context));
}

/** Named one by one, since a copy of all the arguments costs a twentieth of a state that changes nothing. */
function sourceOptions(args: Arguments, { saltenv }: PlanContext): SourceOptions {
  const { name: target, source_hash, source_hash_name, skip_verify, use_etag, verify_ssl, proxy } = args;
  return { saltenv, target, source_hash, source_hash_name, skip_verify, use_etag, verify_ssl, proxy };
}

async function planManaged(args: Arguments, context: PlanContext): Promise<Plan> {
  const { name: path, source } = args;
  const inline = [args.contents, args.contents_pillar, args.contents_grains].filter((each) => each !== undefined);
  if (inline.length + Math.min(source.length, 1) > 1) {
    return failed('Only one of source, contents, contents_pillar and contents_grains may be given');
  }
  if (args.mode === 'keep' && inline.length > 0) return failed('mode: keep needs a source to take the mode from');
  const value = inlineValue(args, context);
  const exists = (!args.create || !args.replace) && lookThrough(path) !== undefined;
  if (!args.create && !exists) return unchanged(`${path} does not exist, and create is False`);

  let file: SourceFile | undefined;
  let contents: Contents | undefined;
  if (args.replace || !exists) {
    if (source.length > 0) {
      file = await openSource(context, source, sourceOptions(args, context));
      contents = await sourceContents(file, args, context).catch((error) => {
        if (!args.keep_source) file?.discard();
        throw error;
      });
    } else if (value !== undefined) contents = await inlineContents(value, args, context);
  }
  let plan = await planRegularFile(
    {
      path,
      ...wantedContents(contents, args),
      access: { ...(await ownerFrom(args, context)), mode: args.mode === 'keep' ? file?.mode : args.mode },
      makedirs: args.makedirs,
      dirMode: args.dir_mode,
      showChanges: args.show_changes && args.show_diff,
      isFromSource: file !== undefined,
      check: args,
    },
    context,
  );
  if (args.selinux) plan = await withLabel(plan, path, args.selinux, context);
  if (args.attrs !== undefined) plan = await withFlags(plan, path, args.attrs, context);
  if (args.file_mode !== undefined)
    plan = { ...plan, warnings: ['file_mode is ignored. The argument of file.managed is mode.'] };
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
