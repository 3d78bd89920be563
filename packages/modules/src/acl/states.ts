import { absolutePath, isFolder, lookThrough, ownerOf, when } from '@muster/host';
import {
  defineState,
  flag,
  moot,
  type Plan,
  type PlanContext,
  planSteps,
  type State,
  textList,
  unlessSupplied,
  withoutTool,
} from '@muster/runtime';
import { blocked, failed, unchanged } from '@muster/states';
import { type InferFields, t } from '@muster/values';
import {
  type AccessList,
  type Entry,
  type EntryType,
  entryName,
  entryText,
  entryType,
  permissions,
  readLists,
  setfacl,
} from './lists.ts';

const target = { name: absolutePath, acl_type: entryType };
const recurse = flag.default(false);
const granting = {
  perms: permissions.default('').about('X gives x to folders, and to files that someone may run already.'),
  recurse,
  force: flag.default(false).about('When an entry has to be set, removes all others.'),
};

type Target = InferFields<typeof target> & { readonly recurse: boolean };

/** Entries are compared by id, since several names can stand for one. Nothing if there is no such account. */
async function idOf(context: PlanContext, { kind }: EntryType, name: string): Promise<string | undefined> {
  if (name === '') return '';
  const { uid, gid } = await ownerOf(context, { [kind]: name });
  return (uid ?? gid)?.toString();
}

function entryIn({ entries }: AccessList, type: EntryType, id: string | undefined): Entry | undefined {
  return entries.find(({ kind, isDefault, name }) => kind === type.kind && isDefault === type.isDefault && name === id);
}

function grants(list: AccessList, entry: Entry | undefined, perms: string): boolean {
  const mayRun = (): boolean => isFolder(list.path) || list.entries.some((each) => each.perms.includes('x'));
  const letters = perms.includes('X') && mayRun() ? `${perms}x` : perms;
  const wanted = [...'rwx'].map((letter) => (letters.includes(letter) ? letter : '-')).join('');
  return entry?.perms === wanted && entry.effective === wanted;
}

/** Reads the lists that can have an entry of the type, and plans from them. */
async function planFromLists(
  { name, acl_type, recurse }: Target,
  names: readonly string[],
  context: PlanContext,
  plan: (lists: AccessList[], ids: (string | undefined)[]) => Plan,
): Promise<Plan> {
  if (!['user', 'group'].includes(acl_type.kind) && names.some(Boolean))
    return failed(`An entry of the type ${acl_type.kind} has no name`);
  if (!lookThrough(name)) return unlessSupplied(context, `${name} does not exist`);
  const missing = withoutTool(context, 'getfacl');
  if (missing) return missing;
  const lists = await readLists(context, [name], { recursive: recurse, numeric: true });
  const ids = await Promise.all(names.map((each) => idOf(context, acl_type, each)));
  return plan(
    lists.filter(({ path }) => !acl_type.isDefault || isFolder(path)),
    ids,
  );
}

function planPresent(
  args: Target & InferFields<typeof granting>,
  names: readonly string[],
  context: PlanContext,
): Promise<Plan> {
  const { name, acl_type, perms, force } = args;
  return planFromLists(args, names, context, (lists, ids) => {
    if (!lists[0]) return failed(`${name} is not a folder, so it cannot have a default entry`);
    if (ids.includes(undefined)) return blocked(`There is no ${acl_type.kind} ${names[ids.indexOf(undefined)]}`);
    if (lists.every((list) => ids.every((id) => grants(list, entryIn(list, acl_type, id), perms))))
      return unchanged(`The access control list of ${name} is as it should be`);
    const report = { acl_name: names.join(', '), acl_type: acl_type.text };
    const old = entryIn(lists[0], acl_type, ids[0]);
    const entries = ids.map((id = '') => entryText(acl_type, id, perms)).join(',');
    return planSteps(`The access control list of ${name}`, [
      {
        verb: 'updated',
        changes: { new: { ...report, perms }, old: old && { ...report, perms: old.effective } },
        apply: (acting) => setfacl(acting, [...when(force, '-b'), '-m', entries], [name], args.recurse),
      },
    ]);
  });
}

function planAbsent(args: Target, names: readonly string[], context: PlanContext): Promise<Plan> {
  const { name, acl_type } = args;
  return planFromLists(args, names, context, (lists, ids) => {
    const found = ids.map((id) => lists.map((list) => entryIn(list, acl_type, id)).find(Boolean));
    const entries = found.filter((entry) => entry !== undefined);
    if (!entries[0]) return unchanged(`The access control list of ${name} has no such entry`);
    if (acl_type.kind !== 'mask' && names.includes(''))
      return failed(`The ${acl_type.kind} entry without a name is part of every list, and cannot be removed`);
    const acl_name = names.filter((_, place) => found[place]).join(', ');
    const removed = entries.map((entry) => entryText(acl_type, entry.name)).join(',');
    return planSteps(`The access control list of ${name}`, [
      {
        verb: 'updated',
        changes: { old: { acl_name, acl_type: acl_type.text, perms: entries[0].perms } },
        apply: (acting) => setfacl(acting, ['-x', removed], [name], args.recurse),
      },
    ]);
  });
}

export function aclStates(): State[] {
  const acl_name = entryName.default('').about("By default, the file's own user or group.");
  const acl_names = textList.refined('a list of names', (names) => t.list(entryName).read(names)).defaultIfEmpty([]);
  return [
    defineState({
      name: 'acl.present',
      summary: "Make sure that a file's access control list has an entry.",
      params: { ...target, acl_name, ...granting },
      plan: (args, context) => planPresent(args, [args.acl_name], context),
    }),
    defineState({
      name: 'acl.list_present',
      summary: "Make sure that a file's access control list has an entry for each of several users or groups.",
      params: { ...target, acl_names, ...granting },
      plan: (args, context) => planPresent(args, args.acl_names, context),
    }),
    defineState({
      name: 'acl.absent',
      summary: "Make sure that a file's access control list lacks an entry.",
      params: { ...target, acl_name, perms: moot('The entry goes, whatever it permits.'), recurse },
      plan: (args, context) => planAbsent(args, [args.acl_name], context),
    }),
    defineState({
      name: 'acl.list_absent',
      summary: "Make sure that a file's access control list lacks the entries of several users or groups.",
      params: { ...target, acl_names, recurse },
      plan: (args, context) => planAbsent(args, args.acl_names, context),
    }),
  ];
}
