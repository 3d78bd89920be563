import { dirname, join, relative } from 'node:path';
import {
  type Access,
  accessChanges,
  ExecutionError,
  fileMode,
  isEmpty,
  isFile,
  lookAt,
  lookThrough,
  missingAccount,
  modeOrKeep,
  modeText,
  normalPath,
} from '@muster/host';
import {
  applyPlan,
  blankable,
  type Contents,
  count,
  defineState,
  fixedContents,
  flag,
  openSource,
  type Plan,
  type PlanContext,
  parseSource,
  planSteps,
  refuseOwnSource,
  renderSource,
  type State,
  type Step,
  strayArguments,
  templateVariables,
  templating,
  texts,
  unsupported,
  unused,
} from '@muster/runtime';
import { failed, previewOf, unchanged } from '@muster/states';
import { treePath } from '@muster/trees';
import { type InferFields, isTruthy, messageOf, type Plain, str, toValue } from '@muster/values';
import { matchesAny, pathPatterns } from '../selection.ts';
import { strangersIn } from './clean.ts';
import { selinux, withLabel } from './label.ts';
import { linkOwner, planSymlink } from './links.ts';
import { keepSource, ownerFrom, ownership, targetPath, windowsAccess } from './parameters.ts';
import { discardingAfterwards, unlessBlocked } from './plans.ts';
import { planRegularFile } from './regular-file.ts';
import { recordManagedPaths } from './required-paths.ts';
import { wantedContents, writing } from './whole-file.ts';

const params = {
  name: targetPath,
  source: texts.about('A salt:// directory, or a list of which the first found is used.'),
  merge: flag.default(false).about('Uses every source. Where two have a file, the earlier one supplies it.'),
  ...ownership,
  dir_mode: blankable(fileMode),
  file_mode: blankable(modeOrKeep).about("With keep, each source's own mode."),
  ...templating,
  replace: flag.default(true).about('With False, existing files keep their contents.'),
  clean: flag.default(false).about('Removes what is neither in the source nor managed by a required state.'),
  include_empty: flag.default(false).about('Creates empty directories too.'),
  include_pat: pathPatterns.about('Copies only what matches: globs, or regular expressions after E@.'),
  exclude_pat: pathPatterns.about('What is neither copied nor cleaned.'),
  maxdepth: count.optional().about('How many levels of subdirectories to copy.'),
  keep_symlinks: flag.default(false).about('Copies links as links, and not what they lead to.'),
  force_symlinks: flag.default(false).about('A link replaces what is in its way.'),
  sym_mode: blankable(fileMode).about('The mode of new directories that hold only links, unless there is a dir_mode.'),
  ...writing,
  selinux,
  keep_source: keepSource,
  mode: unsupported(null, 'Give file_mode and dir_mode.'),
  makedirs: unused,
  ...windowsAccess,
};

type Arguments = InferFields<typeof params>;

/** What to copy, by path within the directory. */
interface Selection {
  readonly files: Map<string, string>;
  readonly links: Map<string, string>;
  readonly emptyFolders: Set<string>;
}

/** Adds what one source has, and says whether it exists. */
async function select(source: string, into: Selection, args: Arguments, context: PlanContext): Promise<boolean> {
  const parsed = parseSource(context, source, context.saltenv);
  if (parsed.kind !== 'salt') throw new ExecutionError('the source of file.recurse must be a salt:// directory');
  const prefix = parsed.path === '' ? '' : `${normalPath(parsed.path)}/`.replace(/^\.\/$/, '');
  const { files, dirs, emptyDirs, symlinks } = await context.services.files.list(parsed.saltenv, prefix.slice(0, -1));
  if (prefix !== '' && !dirs.includes(prefix.slice(0, -1))) return false;
  const { include_pat, exclude_pat, maxdepth = Number.POSITIVE_INFINITY } = args;
  const chosen = (paths: readonly string[]): string[] =>
    paths
      .filter((path) => path.startsWith(prefix) && treePath(path) === path)
      .map((path) => path.slice(prefix.length))
      .filter((path) => path.split('/').length <= maxdepth + 1 && !into.files.has(path) && !into.links.has(path))
      .filter((path) => (include_pat.length === 0 || matchesAny(include_pat, path)) && !matchesAny(exclude_pat, path));
  const isUnderLink = (path: string): boolean =>
    into.links.has(path) || (path.includes('/') && isUnderLink(dirname(path)));
  for (const path of args.keep_symlinks ? chosen([...symlinks.keys()].map(str).sort()) : []) {
    if (!isUnderLink(path)) into.links.set(path, str(symlinks.get(prefix + path) ?? ''));
  }
  const suffix = parsed.saltenv === context.saltenv ? '' : `?saltenv=${parsed.saltenv}`;
  for (const path of chosen(files)) if (!isUnderLink(path)) into.files.set(path, `salt://${prefix}${path}${suffix}`);
  for (const path of args.include_empty ? chosen(emptyDirs) : []) if (!isUnderLink(path)) into.emptyFolders.add(path);
  return true;
}

/** Salt says nothing of a new folder that holds only folders, nor, once it has made it, of the top one. */
function planFolder(path: string, access: Access, isListed: boolean, args: Arguments): Plan {
  const stats = lookThrough(path);
  if (stats?.isDirectory()) {
    // What a link leads to may be outside the tree, and is not this state's to give away.
    const changes = lookAt(path)?.isDirectory() ? accessChanges(access, stats) : {};
    if (isEmpty(changes)) return unchanged('');
    return planSteps(path, [
      {
        verb: 'updated',
        changes: { [path]: changes },
        apply({ host }) {
          host.setAccess(path, access);
          return { changes: { [path]: changes, ...changes } };
        },
      },
    ]);
  }
  const isOccupied = lookAt(path) !== undefined;
  if (isOccupied && !(args.clean && path !== args.name)) return failed(`${path} is not a directory`);
  const changes = isListed ? { [path]: { directory: 'new' } } : {};
  return planSteps(path, [
    {
      verb: 'created',
      changes,
      apply({ host }) {
        if (isOccupied) host.removePath(path);
        host.makeFolders(path, access);
        return { changes: path === args.name ? {} : changes };
      },
    },
  ]);
}

async function planFile(
  path: string,
  source: string,
  owner: Access,
  args: Arguments,
  context: PlanContext,
): Promise<Plan> {
  const { template, file_mode, user = null, group = null, encoding, encoding_errors } = args;
  if (!args.create && !lookThrough(path)) return unchanged('');
  const file = await openSource(context, [{ source }], { saltenv: context.saltenv });
  const mode = file_mode === 'keep' ? file.mode : file_mode;
  let contents: Contents | undefined = args.replace || !isFile(path) ? file : undefined;
  if (contents && template) {
    const own = { name: path, source, user, group, mode: mode === undefined ? null : modeText(mode) };
    const variables = templateVariables(args, context, { ...strayArguments(context, params), ...own });
    await refuseOwnSource(file, path, args.follow_symlinks);
    contents = fixedContents(
      await renderSource(file, { engine: template, variables, encoding, encoding_errors }, context),
    );
  }
  const wanted = { path, access: { ...owner, mode }, makedirs: true, isFromSource: true };
  const replacesFolder = args.clean && args.replace;
  let plan = await planRegularFile({ ...wanted, ...wantedContents(contents, args), replacesFolder }, context);
  if (args.selinux) plan = await withLabel(plan, path, args.selinux, context);
  return args.keep_source ? plan : discardingAfterwards(plan, file);
}

/** These folders and those that hold them, with the top one first. */
function foldersAbove(starts: Iterable<string>): Set<string> {
  const folders = new Set(['.']);
  for (const start of starts) for (let path = start; !folders.has(path); path = dirname(path)) folders.add(path);
  return folders;
}

async function planParts(
  selection: Selection,
  owner: Access,
  args: Arguments,
  context: PlanContext,
): Promise<Map<string, Plan>> {
  const root = normalPath(args.name);
  const { files, links, emptyFolders } = selection;
  const listed = new Set([...[...files.keys(), ...links.keys()].map(dirname), ...emptyFolders]);
  const folders = foldersAbove(listed);
  const plans = new Map<string, Plan>();
  const add = async (inner: string, plan: (path: string) => Plan | Promise<Plan>): Promise<void> => {
    const path = join(root, inner);
    try {
      plans.set(path, await plan(path));
    } catch (error) {
      plans.set(path, failed(`${path}: ${messageOf(error)}`));
    }
  };
  const foldersOfFiles = foldersAbove([...[...files.keys()].map(dirname), ...emptyFolders]);
  for (const folder of ['.', ...[...folders].slice(1).sort()]) {
    await add(folder, (path) => {
      const mode = args.dir_mode ?? (foldersOfFiles.has(folder) || lookAt(path) ? undefined : args.sym_mode);
      return planFolder(path, { ...owner, mode }, folder === '.' || listed.has(folder), { ...args, name: root });
    });
  }
  for (const [file, source] of files) await add(file, (path) => planFile(path, source, owner, args, context));
  for (const [link, target] of links) {
    const wanted = { target, force: args.force_symlinks, backupname: undefined, makedirs: true, mode: args.dir_mode };
    await add(link, async (name) => planSymlink({ ...wanted, name, owner: await linkOwner(owner, context) }, context));
  }
  return plans;
}

/** Puts the changes of one part under its path. The only part of a plan is reported even if it would say nothing itself. */
function stepFor(path: string, part: Plan, isAlone: boolean): Step {
  const under = (changes: Plain | undefined): Plain => (isTruthy(toValue(changes ?? null)) ? { [path]: changes } : {});
  const expected = under(previewOf(part));
  return {
    changes: expected,
    async apply(context) {
      const made = under((await applyPlan(part, context)).changes);
      return { changes: isAlone && !isTruthy(toValue(made)) ? expected : made };
    },
  };
}

async function planRecurse(args: Arguments, context: PlanContext): Promise<Plan> {
  const { name } = args;
  const selection: Selection = { files: new Map(), links: new Map(), emptyFolders: new Set() };
  let isFound = false;
  for (const source of args.source) {
    if (args.merge || !isFound) isFound = (await select(source, selection, args, context)) || isFound;
  }
  if (!isFound) return failed(`The file server has no directory ${args.source.join(' or ')}`);
  const owner = await ownerFrom(args, context);
  const plans = [...(await planParts(selection, owner, args, context))];
  const managed = plans.map(([path]) => path);
  recordManagedPaths(context, managed);
  const problems = plans.flatMap(([path, plan]) => (plan.kind === 'failed' ? [{ path, comment: plan.comment }] : []));
  const complaint = problems.map(({ comment }) => comment).join('\n');
  // Half of a tree may be worse than none, so one template that does not render stops them all.
  if (problems.some(({ path }) => !selection.links.has(relative(name, path)))) return failed(complaint);
  const strangers = args.clean ? (await strangersIn(name, managed, args.exclude_pat, context)).tops : [];
  const removed = strangers.length > 0 ? strangers : undefined;
  const obstacle =
    missingAccount(owner) ?? plans.flatMap(([, plan]) => (plan.kind === 'blocked' ? [plan.comment] : []))[0];
  if (!removed && !obstacle && !plans.some(([, plan]) => plan.kind === 'change')) {
    return complaint ? failed(complaint) : unchanged(`${name} is as it should be`);
  }
  const changing = plans.filter(([, part]) => part.kind === 'change' || part.kind === 'blocked');
  const steps = changing.map(([path, part]) => stepFor(path, part, changing.length === 1 && !removed));
  if (removed) {
    steps.push({
      changes: { removed },
      apply({ host }) {
        for (const path of removed) host.removePath(path);
      },
    });
  }
  if (complaint) steps.push({ changes: {}, apply: () => ({ result: false, comment: complaint }) });
  const plan: Plan = { kind: 'change', would: `${name} would be updated`, done: `${name} was updated`, steps };
  const rehearse = async () => ({ result: false, comment: complaint, changes: previewOf(plan) });
  return unlessBlocked(obstacle, complaint ? { ...plan, rehearse } : plan);
}

export function recurseState(): State {
  return defineState({
    name: 'file.recurse',
    summary: 'Copy a directory from the file server.',
    params,
    feedsTemplate: (args) => isTruthy(args.get('template') ?? null),
    plan: planRecurse,
  });
}
