import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { minionPaths } from '@muster/config';
import {
  account,
  anyPath,
  ExecutionError,
  encodeText,
  fileMode,
  hashFile,
  isFolder,
  modeText,
  ownerOf,
} from '@muster/host';
import {
  applyPlan,
  blankable,
  type Contents,
  coding,
  defineFunction,
  type ExecutionFunction,
  environmentOf,
  type FunctionContext,
  fixedContents,
  flag,
  leniency,
  localSource,
  makedirs,
  moot,
  openSource,
  optionalText,
  type Plan,
  parseSource,
  refuseOwnSource,
  renderSource,
  type SourceFile,
  SourceNotFoundError,
  showChanges,
  signatures,
  sourceList,
  typedValue,
  unsupported,
  verifySsl,
} from '@muster/runtime';
import { previewOf } from '@muster/states';
import { dict, type InferFields, isDict, isList, MusterError, str, t, toValue, type Value } from '@muster/values';
import { planRegularFile, type WantedFile } from '../states/regular-file.ts';

// The steps of `file.managed` as functions. Custom states written for Salt call them, mostly by position.

const name = anyPath;
const saltenv = optionalText;
const template = optionalText;
const origin = { source: sourceList.default([]), source_hash: blankable(t.any), source_hash_name: optionalText };
const access = {
  user: blankable(account),
  group: blankable(account),
  mode: blankable(fileMode),
  attrs: unsupported(false, 'The state file.managed sets them.'),
};
const variables = { context: blankable(t.dict), defaults: blankable(t.dict) };
const contents = typedValue.unlisted().optional();
const skip_verify = flag.default(false);
const keep_mode = flag.default(false);
const label = { seuser: unsupported(), serole: unsupported(), setype: unsupported(), serange: unsupported() };
const forChecks = { ...leniency, new_file_diff: unsupported(false) };
const fetched = {
  sfn: optionalText.about('A copy of the source on the minion, as file.get_managed gives it.'),
  source: optionalText,
  source_sum: blankable(t.dict).about('The hash_type and hsum of the source.'),
};

type Access = InferFields<typeof access> & { readonly name: string };
type Request = Access &
  InferFields<typeof origin & typeof variables> & {
    readonly template: string | undefined;
    readonly saltenv: string | undefined;
    readonly skip_verify: boolean;
    readonly verify_ssl: boolean;
  };

function open(args: Request, context: FunctionContext): Promise<SourceFile> {
  const source_hash = typeof args.source_hash === 'string' ? args.source_hash : undefined;
  return openSource(context, args.source, {
    ...args,
    source_hash,
    target: args.name,
    saltenv: environmentOf(context, args.saltenv),
  });
}

async function rendered(file: SourceFile, engine: string, args: Request, context: FunctionContext): Promise<Buffer> {
  const { name, user = null, group = null, mode } = args;
  const own = dict({ name, source: file.source, user, group, mode: mode === undefined ? null : modeText(mode) });
  const variables = new Map([...own, ...(args.defaults ?? []), ...(args.context ?? [])]);
  await refuseOwnSource(file, name, true);
  return renderSource(file, { engine, variables, saltenv: environmentOf(context, args.saltenv) }, context);
}

function givenContents(value: Value, encoding?: string, errors?: string): Contents {
  return fixedContents(value instanceof Uint8Array ? Buffer.from(value) : encodeText(str(value), encoding, errors));
}

/** The copy that `sfn` names, or else the source, which must have the checksum. */
async function fetchedContents(
  args: InferFields<typeof fetched> & { saltenv: string | undefined; verify_ssl: boolean; skip_verify?: boolean },
  context: FunctionContext,
): Promise<SourceFile | undefined> {
  const source = args.sfn ?? args.source;
  if (source === undefined) return undefined;
  const sum = args.source_sum?.get('hsum');
  const options = { ...args, saltenv: environmentOf(context, args.saltenv) };
  return openSource(context, [{ source, hash: sum ? str(sum) : undefined }], options);
}

async function planOf(args: Access, wanted: Partial<WantedFile>, context: FunctionContext): Promise<Plan> {
  const access = { ...(await ownerOf(context, args)), mode: args.mode };
  return planRegularFile({ path: args.name, contents: undefined, access, makedirs: true, ...wanted }, context);
}

function expectedChanges(plan: Plan): Value {
  if (plan.kind === 'failed') throw new ExecutionError(plan.comment);
  return previewOf(plan) ?? dict();
}

async function firstSource(
  given: Value,
  hash: Value,
  saltenv: string | undefined,
  context: FunctionContext,
): Promise<Value> {
  if (!isList(given)) return [given, hash];
  const candidates = sourceList.read(given);
  for (const { source, hash: own } of candidates) {
    const parsed = parseSource(context, source, saltenv);
    const isDirectory =
      parsed.kind === 'salt'
        ? (await context.services.files.list(parsed.saltenv, parsed.path)).dirs.includes(parsed.path)
        : parsed.kind === 'file' && isFolder(parsed.path);
    if (isDirectory || (await localSource(context, source, saltenv))) return [source, own || hash];
  }
  throw new SourceNotFoundError(candidates.map(({ source }) => source));
}

export function managingFunctions(): ExecutionFunction[] {
  return [
    defineFunction({
      name: 'file.source_list',
      summary: 'Return the first of some sources that exists, and its source_hash. A lone source is not looked for.',
      example: "'[salt://a, salt://b]' '' base",
      params: { source: t.any, source_hash: typedValue.default(null), saltenv },
      run: (args, context) => firstSource(args.source, args.source_hash, args.saltenv, context),
    }),
    defineFunction({
      name: 'file.get_managed',
      summary: "Fetch and render a source. Return the path of the result, its checksum, and '' or why that failed.",
      params: {
        name,
        template,
        ...origin,
        ...access,
        saltenv,
        ...variables,
        skip_verify,
        verify_ssl: verifySsl,
        use_etag: flag.default(false),
      },
      options: signatures,
      async run(args, context) {
        if (args.source.length === 0) return ['', {}, ''];
        try {
          const file = await open(args, context);
          let path = await file.body();
          if (args.template) {
            const folder = join(minionPaths(context.config).cacheDir, 'rendered');
            context.host.makePrivateFolder(folder);
            // One for each destination, so that they do not pile up.
            path = join(folder, createHash('sha256').update(args.name).digest('hex'));
            await context.host.replaceFile(path, await rendered(file, args.template, args, context), { mode: 0o600 });
          }
          return [path, { hash_type: 'sha256', hsum: await hashFile(path, 'sha256') }, ''];
        } catch (error) {
          if (!(error instanceof MusterError)) throw error;
          context.setRetcode(1);
          return ['', {}, error.message];
        }
      },
    }),
    defineFunction({
      name: 'file.check_managed_changes',
      summary: 'Return the changes that file.managed would make.',
      params: {
        name,
        ...origin,
        ...access,
        template,
        ...variables,
        saltenv,
        contents,
        skip_verify,
        keep_mode,
        ...label,
        verify_ssl: verifySsl,
        follow_symlinks: flag.default(false),
      },
      options: forChecks,
      async run(args, context) {
        const file = args.contents === undefined && args.source.length > 0 ? await open(args, context) : undefined;
        const made = file && args.template ? await rendered(file, args.template, args, context) : args.contents;
        const contents = made === undefined ? file : givenContents(made);
        const mode = (args.keep_mode ? file?.mode : undefined) ?? args.mode;
        return expectedChanges(
          await planOf({ ...args, mode }, { contents, followLinks: args.follow_symlinks }, context),
        );
      },
    }),
    defineFunction({
      name: 'file.check_file_meta',
      summary: 'Return the changes that file.manage_file would make.',
      params: {
        name,
        ...fetched,
        ...access,
        saltenv,
        contents,
        ...label,
        verify_ssl: verifySsl,
        follow_symlinks: flag.default(false),
      },
      options: forChecks,
      async run(args, context) {
        const contents =
          args.contents === undefined ? await fetchedContents(args, context) : givenContents(args.contents);
        return expectedChanges(await planOf(args, { contents, followLinks: args.follow_symlinks }, context));
      },
    }),
    defineFunction({
      name: 'file.manage_file',
      summary: "Give a file its contents, owner and mode, and return a state's result.",
      params: {
        name,
        sfn: fetched.sfn,
        ret: blankable(t.dict).about('A result to add to.'),
        source: fetched.source,
        source_sum: fetched.source_sum,
        ...access,
        saltenv,
        backup: optionalText,
        makedirs,
        template: moot('file.get_managed has rendered it.'),
        show_changes: showChanges,
        contents,
        dir_mode: blankable(fileMode),
        follow_symlinks: flag.default(true),
        skip_verify,
        keep_mode,
        ...coding,
        ...label,
        verify_ssl: verifySsl,
        use_etag: flag.default(false),
      },
      options: { ...signatures, ...leniency, new_file_diff: flag.default(false) },
      async run(args, context) {
        const { makedirs, backup, source, encoding, encoding_errors } = args;
        const file = args.contents === undefined ? await fetchedContents(args, context) : undefined;
        const original =
          args.keep_mode && source ? await fetchedContents({ ...args, sfn: undefined }, context) : undefined;
        const plan = await planOf(
          { ...args, mode: original?.mode ?? args.mode },
          {
            contents: args.contents === undefined ? file : givenContents(args.contents, encoding, encoding_errors),
            makedirs,
            backup,
            dirMode: args.dir_mode,
            followLinks: args.follow_symlinks,
            showChanges: args.show_changes,
            showNewFile: args.new_file_diff,
            isFromSource: file !== undefined,
          },
          context,
        );
        const { comment, changes } =
          plan.kind === 'change' ? await applyPlan(plan, context) : { comment: plan.comment, changes: {} };
        const result = plan.kind === 'change' || plan.kind === 'unchanged';
        if (!result) context.setRetcode(1);
        const both = [args.ret?.get('changes'), toValue(changes ?? {})].filter(isDict).flatMap((each) => [...each]);
        const report = { changes: new Map(both), comment, result: result && args.ret?.get('result') !== false };
        return new Map([...dict({ name: args.name }), ...(args.ret ?? []), ...dict(report)]);
      },
    }),
  ];
}
