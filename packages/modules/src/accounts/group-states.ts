import { blankable, defineState, flag, type MinionRuntime, type Plan, planSteps, type State } from '@muster/runtime';
import { failed, type StepResult, unchanged } from '@muster/states';
import { type InferFields, t } from '@muster/values';
import { accountName, Directory } from './directory.ts';
import { addGroup, deleteGroup, renumberGroup, setMembers, setMembership } from './edits.ts';
import { accountId, local, nameList } from './parameters.ts';

function groupParameters() {
  return {
    name: t.text,
    gid: blankable(accountId),
    system: flag.default(false).about("Takes a new group's gid from the range for system accounts."),
    addusers: nameList.optional().about('Users who must be members.'),
    delusers: nameList.optional().about('Users who must not be members.'),
    members: nameList.optional().about('The exact members.'),
    non_unique: flag.default(false).about('Allows a gid that another group has.'),
    local,
  };
}

async function present(directory: Directory, wanted: InferFields<ReturnType<typeof groupParameters>>): Promise<Plan> {
  const { name, gid, members, addusers = [], delusers = [] } = wanted;
  if (members && addusers.length + delusers.length > 0) return failed('members cannot go with addusers or delusers');
  const both = addusers.filter((user) => delusers.includes(user));
  if (both.length > 0) return failed(`${both.join(', ')} is in both addusers and delusers`);

  const found = await directory.group(accountName(name));
  const current = found?.members ?? [];
  const joining = [...new Set(members ?? addusers)].filter((user) => !current.includes(accountName(user)));
  const leaving = current.filter((user) => (members ? !members.includes(user) : delusers.includes(user)));
  const isRenumbered = found !== undefined && gid !== undefined && gid !== found.gid;
  const summary = [
    ...(found ? [] : ['create it']),
    ...(isRenumbered ? [`gid ${gid}`] : []),
    ...joining.map((user) => `add ${user}`),
    ...leaving.map((user) => `remove ${user}`),
  ].join(', ');
  if (summary === '') return unchanged(`Group ${name} is as it should be`);

  const apply = async (acting: MinionRuntime): Promise<StepResult> => {
    const accounts = new Directory(acting);
    if (!found) await addGroup(accounts, name, wanted);
    if (isRenumbered) await renumberGroup(accounts, name, wanted);
    const unknown: string[] = [];
    for (const user of joining) if (!(await accounts.user(user))) unknown.push(user);
    const isKnown = (user: string): boolean => !unknown.includes(user);

    for (const user of leaving) await setMembership(accounts, name, user, false);
    if (members && joining.some(isKnown)) await setMembers(accounts, name, [...new Set(members)].filter(isKnown));
    else for (const user of joining.filter(isKnown)) await setMembership(accounts, name, user, true);

    if (unknown.length > 0) {
      const changes = { Failed: members ? { members } : { addusers: unknown } };
      return { result: false, comment: `Group ${name} lacks members who do not exist: ${unknown.join(', ')}`, changes };
    }
    // groupadd may have picked the gid.
    return { changes: found ? { Final: 'All changes applied successfully' } : await accounts.group(name) };
  };
  // One step, since Salt's report is a verdict on all the edits together.
  const listed = (users: string[]): string[] | undefined => (users.length > 0 ? users : undefined);
  const changes = found
    ? { gid: isRenumbered ? gid : undefined, addusers: listed(joining), delusers: listed(leaving) }
    : { name, passwd: 'x', gid, members: joining };
  return planSteps(`Group ${name}`, [{ verb: `changed: ${summary}`, changes, apply }]);
}

export function groupStates(): State[] {
  return [
    defineState({
      name: 'group.present',
      previewsAside: true,
      summary: 'Make sure that a group exists, with the given id and members.',
      params: groupParameters(),
      plan: (wanted, context) => present(new Directory(context), wanted),
    }),
    defineState({
      name: 'group.absent',
      previewsAside: true,
      summary: 'Make sure that a group does not exist.',
      params: { name: t.text, local },
      async plan({ name }, context) {
        if (!(await new Directory(context).group(name))) return unchanged(`There is no group ${name}`);
        return planSteps(`Group ${name}`, [
          { verb: 'deleted', changes: { [name]: '' }, apply: (acting) => deleteGroup(new Directory(acting), name) },
        ]);
      },
    }),
  ];
}
