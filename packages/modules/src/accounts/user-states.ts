import {
  applyPlan,
  defineState,
  explained,
  type FunctionContext,
  flag,
  type NamedStep,
  type Plan,
  planChange,
  planSteps,
  type State,
  type Step,
} from '@muster/runtime';
import { blocked, failed, type StepResult, unchanged } from '@muster/states';
import { messageOf, t } from '@muster/values';
import { accountName, Directory, GECOS_FIELDS, type GroupInfo, sortedNames, type UserInfo } from './directory.ts';
import { addUser, deleteUser, gecosText, homePath } from './edits.ts';
import { local } from './parameters.ts';
import { userParameters, type WantedUser } from './user-parameters.ts';
import {
  AGEING,
  accountSteps,
  type Changes,
  managesShadow,
  membershipEdits,
  newValues,
  REDACTED,
  shadowSteps,
} from './user-steps.ts';

interface Memberships {
  readonly listed: readonly string[];
  /** The one that `gid` names. */
  readonly primary: GroupInfo | undefined;
}

function adding(directory: Directory, wanted: WantedUser, { listed, primary }: Memberships): NamedStep {
  const { name, uid, createhome, usergroup = directory.makesUserGroups() } = wanted;
  const [home, shell, gid] = [wanted.home || undefined, wanted.shell || undefined, primary?.gid];
  // Salt enters the user as a member of a listed primary group only if other groups are listed too.
  const groups = listed.every((group) => group === primary?.name) ? [] : listed;
  const own = primary?.name ?? (usergroup ? name : undefined);
  const homeless = createhome ? {} : { home: '' };
  const details = Object.fromEntries(GECOS_FIELDS.map((key) => [key, wanted[key] ?? '']));
  const expectedGroups = sortedNames([...listed, ...(own ? [own] : [])]);
  return {
    verb: 'created',
    changes: { gid, groups: expectedGroups, home, name, passwd: 'x', shell, uid, ...details, ...homeless },
    async apply(acting) {
      const accounts = new Directory(acting);
      await addUser(accounts, { ...wanted, home, shell, gid, groups, gecos: wanted });
      // useradd picks whatever was not given.
      return { changes: { ...(await accounts.user(name)), ...homeless } };
    },
  };
}

/** The password and its ageing, for a user whom an earlier step has made. */
function securing(wanted: WantedUser): NamedStep | undefined {
  const { name, password, empty_password } = wanted;
  const changes: Changes = {};
  if (password || empty_password) changes.password = empty_password ? '' : REDACTED;
  for (const [parameter] of AGEING) if (wanted[parameter] !== undefined) changes[parameter] = wanted[parameter];
  if (Object.keys(changes).length === 0) return undefined;
  const apply = async (acting: FunctionContext): Promise<void> => {
    // Which commands are needed depends on the defaults that useradd has entered.
    const steps = shadowSteps(wanted, new Directory(acting).shadow(name));
    await applyPlan(planChange({ would: '', done: '' }, ...steps), acting);
  };
  return { verb: 'created', ...explained({ changes, apply }, (reason) => `User ${name} was created, but ${reason}`) };
}

function creation(directory: Directory, wanted: WantedUser, memberships: Memberships): Plan {
  // What would be refused halfway is refused now, in a dry run too.
  gecosText(wanted);
  shadowSteps(wanted, undefined);
  if (wanted.home) homePath(wanted.home);
  return planSteps(`User ${wanted.name}`, [adding(directory, wanted, memberships), securing(wanted)]);
}

async function correction(
  directory: Directory,
  wanted: WantedUser,
  found: UserInfo,
  memberships: Memberships,
): Promise<Plan> {
  const { name, uid = found.uid } = wanted;
  const primary = memberships.primary ?? (await directory.group(found.gid));
  const gid = primary?.gid ?? found.gid;
  const refusal = (id: string, from: number, to: number): Plan =>
    failed(
      `The ${id} of ${name} is ${from}, not ${to}. Set allow_${id}_change to change it; files outside the home keep the old one.`,
    );
  if (uid !== found.uid && !wanted.allow_uid_change) return refusal('uid', found.uid, uid);
  if (gid !== found.gid && !wanted.allow_gid_change) return refusal('gid', found.gid, gid);

  const readShadow = () => (managesShadow(wanted) ? directory.shadow(name) : undefined);
  const shadow = readShadow();
  const edits = membershipEdits(directory, wanted, found, memberships.listed, primary);
  const steps = [...(await accountSteps(directory, wanted, found, gid, edits)), ...shadowSteps(wanted, shadow)];
  if (steps.length === 0) return unchanged(`User ${name} is as it should be`);
  const summary = steps.map(({ description }) => description).join(', ');

  // usermod can fail after it has edited the account, as when it cannot move the home.
  const checked = ({ changes, apply }: Step): Step => ({
    changes,
    async apply(acting) {
      try {
        return await apply(acting);
      } catch (error) {
        const made = { ...newValues(found, await directory.user(name)), ...newValues(shadow, readShadow()) };
        return { result: false, comment: messageOf(error), changes: made };
      }
    },
  });
  return planChange(
    { would: `User ${name} would be changed: ${summary}`, done: `User ${name} was changed: ${summary}` },
    ...steps.map(checked),
  );
}

async function present(directory: Directory, wanted: WantedUser): Promise<Plan> {
  const { name, gid, groups = [], optional_groups = [] } = wanted;
  const listed = new Set<string>();
  const missing: (string | number)[] = [];
  for (const each of [...groups, ...optional_groups]) {
    const group =
      (await directory.group(each)) ?? (/^\d+$/.test(each) ? await directory.group(Number(each)) : undefined);
    if (group) listed.add(group.name);
    else if (groups.includes(each)) missing.push(each);
  }
  const found = await directory.user(accountName(name));
  const primary = gid === undefined ? undefined : await directory.group(gid);
  if (gid !== undefined && !primary && gid !== found?.gid) missing.push(gid);
  if (missing.length > 0) return blocked(`User ${name} needs groups that do not exist: ${missing.join(', ')}`);
  const memberships = { listed: [...listed], primary };
  return found ? correction(directory, wanted, found, memberships) : creation(directory, wanted, memberships);
}

export function userStates(): State[] {
  return [
    defineState({
      name: 'user.present',
      previewsAside: true,
      summary: 'Make sure that a user exists, with the given properties.',
      params: userParameters(),
      plan: (wanted, context) => present(new Directory(context), wanted),
    }),
    defineState({
      name: 'user.absent',
      previewsAside: true,
      summary: 'Make sure that a user does not exist.',
      params: {
        name: t.text,
        purge: flag.default(false).about('Deletes the home and the mail too.'),
        force: flag.default(false).about('Deletes a user who is logged in.'),
        local,
      },
      async plan({ name, purge, force }, context) {
        const directory = new Directory(context);
        const found = await directory.user(name);
        if (!found) return unchanged(`There is no user ${name}`);
        const group = await directory.group(name);
        const removed = (hasUser: boolean, hasGroup: boolean): Changes => ({
          [name]: hasUser ? undefined : 'removed',
          [`${name} group`]: group && !hasGroup ? 'removed' : undefined,
        });
        const apply = async (acting: FunctionContext): Promise<StepResult> => {
          // userdel also fails when it has deleted the user but not the home.
          const failure = await deleteUser(new Directory(acting), name, purge, force).then(() => undefined, messageOf);
          const changes = removed(Boolean(await directory.user(name)), Boolean(group && (await directory.group(name))));
          return { result: failure === undefined, comment: failure, changes };
        };
        // userdel takes the user's own group along, unless it has other members.
        const isOwn =
          group?.gid === found.gid && directory.makesUserGroups() && group.members.every((each) => each === name);
        return planSteps(`User ${name}`, [{ verb: 'deleted', changes: removed(false, !isOwn), apply }]);
      },
    }),
  ];
}
