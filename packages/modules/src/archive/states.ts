import { readdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import {
  type Access,
  accessChanges,
  anyPath,
  type Entry,
  type Host,
  isEmpty,
  isFolder,
  isWithin,
  lookAt,
  lookThrough,
  missingAccount,
  normalPath,
  placeOf,
  walk,
  withoutCredentials,
} from '@muster/host';
import {
  applyPlan,
  blankable,
  defineState,
  flag,
  moot,
  openSource,
  optionalText,
  type Plan,
  type PlanContext,
  planChange,
  planSteps,
  recalledOfArchive,
  recordOfArchive,
  routine,
  type SourceFile,
  SourceNotFoundError,
  type State,
  signatures,
  sourceList,
  textList,
  trimOutput,
  unsupported,
  verification,
} from '@muster/runtime';
import { blocked, failed, unchanged } from '@muster/states';
import { type InferFields, t } from '@muster/values';
import { discardingAfterwards, ownerFrom, ownership, targetPath } from '../file/index.ts';
import { type Archive, archiveFormat, type Format, formatOf, type Member, stripped, topLevelOf } from './archive.ts';
import { extract } from './extract.ts';
import { tarArchive, tarOptions } from './tar.ts';
import { unzipOptions, zipArchive } from './zip.ts';

const params = {
  name: targetPath.about('The directory to unpack into.'),
  source: sourceList.about('A salt://, http(s):// or local archive, or a list of which the first found is used.'),
  ...verification,
  source_hash_update: flag
    .default(false)
    .about('Unpacks again when the archive has changed, even if no file is missing.'),
  skip_files_list_verify: flag.default(false).about('Looks for no missing files while the archive is unchanged.'),
  keep_source: flag.optional().ifEmpty(false).about('With False, a download is removed from the cache afterwards.'),
  keep: flag.default(true).about('An older name for keep_source.'),
  archive_format: blankable(archiveFormat).about("By default it is told by the source's name."),
  options: optionalText.about(
    'Options for tar, such as --strip-components=1. For a zip, -x and the names to leave out.',
  ),
  password: optionalText.secret().about('The password of a zip.'),
  extract_perms: flag.default(true).about('Files from a zip keep their modes.'),
  if_missing: blankable(anyPath).about('Nothing is done if this path exists.'),
  overwrite: flag.default(false).about('Unpacks on every run.'),
  force: flag.default(false).about('Removes a file where the archive has a directory, and the reverse.'),
  clean: flag.default(false).about("Before unpacking, removes what has the names of the archive's top level."),
  clean_parent: flag.default(false).about('Before unpacking, removes the whole directory.'),
  enforce_toplevel: flag.default(true).about('The archive must hold one directory at its top, and nothing else.'),
  ...ownership,
  enforce_ownership_on: blankable(targetPath).about("Where user and group apply. By default, the archive's top level."),
  trim_output: trimOutput,
  excludes: textList.default([]).about('Names or globs to leave out of a zip. For a tar, give --exclude in options.'),
  template: unsupported(),
  list_options: moot('The members are listed with options, as they are unpacked.'),
  use_cmd_unzip: moot('Modes, links and passwords work without the unzip program.'),
  ...signatures,
};

type Arguments = InferFields<typeof params>;

interface Task {
  readonly args: Arguments;
  readonly file: SourceFile;
  readonly format: Format;
  readonly owner: Access;
  readonly context: PlanContext;
}

const memberList = t.list(t.record({ name: t.string, kind: t.oneOf(['directory', 'file', 'link']) }));

async function archiveOf({ args, file, format, context }: Task): Promise<Archive> {
  const { options = '', password, extract_perms: keepsModes } = args;
  const path = await file.body();
  return format === 'tar'
    ? tarArchive(context, path, tarOptions(options))
    : zipArchive(path, { ...unzipOptions(options, args.excludes), password, keepsModes });
}

/** Kept by the archive's checksum, so that a run with nothing to do neither downloads nor decompresses it. */
async function membersOf(task: Task, version: string): Promise<Member[]> {
  const { args, format, context } = task;
  const key = ['members', version, format, args.options ?? '', ...args.excludes];
  const known = recalledOfArchive(context, key, memberList);
  if (known) return known;
  const members = await (await archiveOf(task)).members();
  await recordOfArchive(
    context,
    key,
    members.map(({ name, kind }) => ({ name, kind })),
  );
  return members;
}

/** A name that is not UTF-8 cannot be looked up, but its folder's listing garbles it in the same way. */
function hasGarbled(path: string, listings: Map<string, ReadonlySet<string>>): boolean {
  const [, folder = '', name = ''] = /^([^\ufffd]*\/)([^/]*)/.exec(path) ?? [];
  if (!listings.has(folder)) listings.set(folder, new Set(isFolder(folder) ? readdirSync(folder) : []));
  return listings.get(folder)?.has(name) ?? false;
}

/** Which members are not there, and which paths hold something of the wrong kind. */
function survey(root: string, members: readonly Member[]): { isComplete: boolean; obstacles: string[] } {
  const obstacles = new Set<string>();
  const listings = new Map<string, ReadonlySet<string>>();
  let isComplete = true;
  for (const { name, kind } of members) {
    const path = normalPath(join(root, name));
    if (name.includes('\ufffd') && hasGarbled(path, listings)) continue;
    const found = lookAt(path);
    // Removing what a link leads to could reach outside the target.
    const fits = kind === 'directory' ? isFolder(path) : !found?.isDirectory();
    if (found && !fits && isWithin(realpathSync(root), placeOf(path))) obstacles.add(path);
    isComplete &&= found !== undefined && fits;
  }
  return { isComplete, obstacles: [...obstacles] };
}

function wronglyOwned(roots: readonly string[], owner: Access): Entry[] {
  if (owner.user === undefined && owner.group === undefined) return [];
  return roots
    .flatMap((path) => {
      const stats = lookAt(path);
      return stats ? [{ path, stats, depth: 0 }, ...(stats.isDirectory() ? walk(path) : [])] : [];
    })
    .filter(({ stats }) => !isEmpty(accessChanges(owner, stats)));
}

function correctOwners(host: Host, roots: readonly string[], owner: Access): boolean {
  const entries = wronglyOwned(roots, owner);
  for (const { path } of entries) host.setAccess(path, owner);
  return entries.length > 0;
}

/** Salt lists a tar's members in one way when it runs tar, which it does for `options`, and in another when not. */
function reportedNames(members: readonly Member[], strip: number, { args, format }: Task): string[] {
  const names = members.filter((member) => stripped([member], strip).length > 0).map(({ name }) => name);
  return (format === 'tar' && !args.options ? names.map((name) => name.replace(/\/$/, '')) : names).slice(
    0,
    args.trim_output,
  );
}

async function planFromMembers(task: Task): Promise<Plan> {
  const { args, file, format, owner, context } = task;
  const root = normalPath(args.name);
  const shown = withoutCredentials(file.source);
  const version = await file.version();
  const listed = await membersOf(task, version);
  const strip = format === 'tar' ? tarOptions(args.options ?? '').strip : 0;
  const members = stripped(listed, strip);
  // tar takes an empty or very short file for an archive without members.
  if (members.length === 0 && (format === 'tar' || listed.length > 0))
    return failed(`${shown} has nothing to unpack${args.options ? ' with these options' : ''}`);
  const tops = topLevelOf(members);
  if (args.enforce_toplevel && (tops.length > 1 || tops.some(({ kind }) => kind !== 'directory'))) {
    return blocked(`${shown} has more than one directory at its top. enforce_toplevel: False allows that`);
  }
  const topPaths = topLevelOf(members.map((each) => ({ ...each, name: each.name.replace(/^(\.(\/|$))+/, '') }))).map(
    ({ name }) => join(root, name),
  );
  const owned = args.enforce_ownership_on ? [normalPath(args.enforce_ownership_on)] : topPaths.map(normalPath);
  const isOwnedPathMissing = (): boolean =>
    (owner.user ?? owner.group) !== undefined && !lookAt(args.enforce_ownership_on ?? '/');
  const ownedPathMissing = `${args.enforce_ownership_on} does not exist, so it cannot be given its owner`;
  const recordKey = ['extracted', root, shown];
  const isCurrent = recalledOfArchive(context, recordKey, t.string) === version;
  const skipsSurvey = args.skip_files_list_verify && isCurrent && isFolder(root);
  const { isComplete, obstacles } = skipsSurvey ? { isComplete: true, obstacles: [] } : survey(root, members);
  const isOutdated = (args.source_hash_update || args.skip_files_list_verify) && !isCurrent;
  if (isComplete && !args.overwrite && !isOutdated) {
    if (isOwnedPathMissing()) return blocked(ownedPathMissing);
    if (wronglyOwned(owned, owner).length === 0) return unchanged(`All of ${shown} is in ${root}`);
    return planChange(
      { would: `The owners in ${root} would be corrected`, done: `The owners in ${root} were corrected` },
      {
        changes: { 'updated ownership': true },
        apply({ host }) {
          correctOwners(host, owned, owner);
        },
      },
    );
  }
  if (obstacles.length > 0 && !(args.force || args.clean || args.clean_parent)) {
    return blocked(`These are in the way of the archive, and force: True removes them:\n${obstacles.join('\n')}`);
  }
  const isNew = !lookAt(root);
  const cleaned = args.clean ? topPaths.filter((path) => lookAt(normalPath(path))) : obstacles;
  const wipes = args.clean_parent && !isNew;
  const changes = {
    removed: wipes
      ? `Directory ${root}/ was removed prior to the extraction`
      : cleaned.length > 0
        ? cleaned
        : undefined,
    directories_created: isNew || wipes ? [`${root}/`] : undefined,
    extracted_files: reportedNames(listed, strip, task),
  };
  return routine(
    planSteps(shown, [
      {
        verb: `unpacked into ${root}`,
        changes,
        async apply(acting) {
          const removed = wipes ? [root] : cleaned.map(normalPath);
          const isOwned = (path: string): boolean => owned.some((top) => isWithin(top, path));
          const hasNewOwner = await extract(acting, await archiveOf(task), root, { removed, owner, isOwned });
          await recordOfArchive(context, recordKey, version);
          // Only the unpacked files tell whether the archive had another owner.
          const made = {
            ...changes,
            'updated ownership': correctOwners(acting.host, owned, owner) || hasNewOwner || undefined,
          };
          return isOwnedPathMissing() ? { result: false, comment: ownedPathMissing, changes: made } : { changes: made };
        },
      },
    ]),
    isComplete && !isOutdated,
  );
}

async function planExtracted(args: Arguments, context: PlanContext): Promise<Plan> {
  const { name, if_missing, enforce_ownership_on: ownedPath } = args;
  if (if_missing && lookThrough(if_missing)) return unchanged(`${if_missing} exists`);
  if (args.clean && args.clean_parent) return failed('clean and clean_parent exclude each other');
  if (ownedPath && !isWithin(normalPath(name), normalPath(ownedPath)))
    return failed(`${ownedPath} is not within ${name}`);
  if (lookAt(name) && !isFolder(name)) return failed(`${name} is not a directory`);
  const owner = await ownerFrom(args, context);
  const missing = missingAccount(owner);
  if (missing) return blocked(missing);
  let file: SourceFile;
  try {
    file = await openSource(context, args.source, { ...args, saltenv: context.saltenv, verifiesTree: true });
  } catch (error) {
    // An earlier state may supply the archive.
    if (error instanceof SourceNotFoundError) return blocked(error.message);
    throw error;
  }
  const format = args.archive_format ?? formatOf(file.source);
  if (!format) return failed('The name of the source does not tell its format. Set archive_format to tar or zip');
  const task = { args, file, format, owner, context };
  const keepsSource = args.keep_source ?? args.keep;
  // With no directory there is surely work to do, so a dry run need not download anything.
  const plan =
    file.isDownload && !lookAt(name)
      ? planSteps(withoutCredentials(file.source), [
          {
            verb: `unpacked into ${name}`,
            changes: { directories_created: [`${normalPath(name)}/`] },
            apply: async (acting) => applyPlan(await planFromMembers(task), acting),
          },
        ])
      : await planFromMembers(task).catch((error) => {
          if (!keepsSource) file.discard();
          throw error;
        });
  return keepsSource ? plan : discardingAfterwards(plan, file);
}

export function archiveStates(): State[] {
  return [
    defineState({
      name: 'archive.extracted',
      previewsAside: true,
      summary: 'Make sure all that a tar or zip archive holds is in a directory.',
      params,
      plan: planExtracted,
    }),
  ];
}
