import { existsSync } from 'node:fs';
import type { Plan } from '@muster/runtime';
import { defineCustomState as defineState, flag, type State } from '@muster/runtime';
import { type Applied, blocked, change, failed, unchanged } from '@muster/states';
import { messageOf, type Plain, t } from '@muster/values';
import { accountName, Directory, type GroupInfo, type UserInfo } from './directory.ts';
import { addUser, deleteUser, gecosText, homePath } from './edits.ts';
import { local } from './parameters.ts';
import { userParameters, type WantedUser } from './user-parameters.ts';
import { AGEING, managesShadow, membershipSteps, passwdSteps, type Step, shadowSteps } from './user-steps.ts';

const REDACTED = 'XXX-REDACTED-XXX';

type Changes = Record<string, Plain>;

interface Memberships {
  readonly listed: readonly string[];
  /** The one that `gid` names. */
  readonly primary: GroupInfo | undefined;
}

/** Gives the reason if a step fails. What the earlier ones did must still be reported. */
async function runSteps(steps: readonly Step[]): Promise<string | undefined> {
  try {
    for (const step of steps) await step.run();
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

function newValues(before: Changes | undefined, after: Changes | undefined): Changes {
  return Object.fromEntries(Object.entries(after ?? {}).filter(([key, value]) => `${value}` !== `${before?.[key]}`));
}

function creation(directory: Directory, wanted: WantedUser, { listed, primary }: Memberships): Plan {
  const { name, password, empty_password } = wanted;
  // What would be refused halfway is refused now, in a dry run too.
  gecosText(wanted);
  shadowSteps(directory, wanted, undefined);
  if (wanted.home) homePath(wanted.home);

  return change({ comment: `User ${name} would be created` }, async (): Promise<Applied> => {
    const [home, shell] = [wanted.home || undefined, wanted.shell || undefined];
    // Salt enters the user as a member of a listed primary group only if other groups are listed too.
    const groups = listed.every((group) => group === primary?.name) ? [] : listed;
    await addUser(directory, { ...wanted, home, shell, gid: primary?.gid, groups, gecos: wanted });
    const failure = await runSteps(shadowSteps(directory, wanted, directory.shadow(name)));
    const changes: Changes = { ...(await directory.user(name)), ...(wanted.createhome ? {} : { home: '' }) };
    if (failure !== undefined) return { result: false, comment: `User ${name} was created, but ${failure}`, changes };
    if (password || empty_password) changes.password = empty_password ? '' : REDACTED;
    for (const [parameter] of AGEING) if (wanted[parameter] !== undefined) changes[parameter] = wanted[parameter];
    return { comment: `User ${name} was created`, changes };
  });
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
  const steps = [
    ...passwdSteps(directory, wanted, found, gid),
    ...membershipSteps(directory, wanted, found, memberships.listed, primary),
    ...shadowSteps(directory, wanted, shadow),
  ];
  if (steps.length === 0) return unchanged(`User ${name} is as it should be`);
  const summary = steps.map(({ description }) => description).join(', ');
  const home = wanted.home || found.home;
  const hadHome = existsSync(home);

  return change({ comment: `User ${name} would be changed: ${summary}` }, async () => {
    const failure = await runSteps(steps);
    const changes = { ...newValues(found, await directory.user(name)), ...newValues(shadow, readShadow()) };
    if ('passwd' in changes) changes.passwd = REDACTED;
    if (!hadHome && existsSync(home)) changes.home = home;
    return { result: failure === undefined, comment: failure ?? `User ${name} was changed: ${summary}`, changes };
  });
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
      summary: 'Make sure that a user exists, with the given properties.',
      params: userParameters(),
      plan: (wanted, context) => present(new Directory(context), wanted),
    }),
    defineState({
      name: 'user.absent',
      summary: 'Make sure that a user does not exist.',
      params: {
        name: t.text,
        purge: flag.default(false).about('Deletes the home and the mail too.'),
        force: flag.default(false).about('Deletes a user who is logged in.'),
        local,
      },
      async plan({ name, purge, force }, context) {
        const directory = new Directory(context);
        if (!(await directory.user(name))) return unchanged(`There is no user ${name}`);
        return change({ comment: `User ${name} would be deleted` }, async () => {
          const hadGroup = await directory.group(name);
          // userdel also fails when it has deleted the user but not the home.
          const failure = await deleteUser(directory, name, purge, force).then(() => undefined, messageOf);
          const changes: Changes = (await directory.user(name)) ? {} : { [name]: 'removed' };
          if (hadGroup && !(await directory.group(name))) changes[`${name} group`] = 'removed';
          return { result: failure === undefined, comment: failure ?? `User ${name} was deleted`, changes };
        });
      },
    }),
  ];
}
