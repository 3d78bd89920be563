import { blankable, each, flag, windowsOnly } from '@muster/runtime';
import { type InferFields, t } from '@muster/values';
import { accountId, day, groupKey, local, loginclass, nameList, unique, wholeNumber } from './parameters.ts';

export function userParameters() {
  const text = t.text.optional();
  const days = blankable(wholeNumber);
  return {
    name: t.text,
    uid: blankable(accountId),
    gid: blankable(groupKey).about('The primary group, by name or id.'),
    usergroup: flag.optional().about('Whether a new user without a gid gets a group of the same name.'),
    groups: nameList.optional().about('Supplementary groups, which must exist.'),
    optional_groups: nameList.optional().about('Supplementary groups that are skipped if they do not exist.'),
    remove_groups: flag.default(true).about('When groups are listed, takes the user out of all others.'),
    home: text,
    createhome: flag.default(true),
    persist_home: flag.default(false).about('Moves the files when the home changes.'),
    password: text.secret().about('A hash, unless hash_password is set.'),
    hash_password: flag.default(false).about('Takes password as clear text.'),
    enforce_password: flag.default(true).about('False sets the password only while the user has none.'),
    empty_password: flag.default(false).about('Lets the user log in without a password.'),
    password_lock: flag.optional().about('Disables or enables the password, keeping its hash.'),
    shell: text,
    unique,
    system: flag.default(false).about("Takes a new user's uid from the range for system accounts."),
    fullname: text,
    roomnumber: text,
    workphone: text,
    homephone: text,
    other: text,
    date: blankable(day).about('The day on which the password was last changed.'),
    mindays: days.about('The days that must pass between changes of the password.'),
    maxdays: days.about('The days after which the password expires.'),
    inactdays: days.about('The days for which an expired password is still accepted.'),
    warndays: days.about('The days of warning before the password expires.'),
    expire: blankable(day).about('The day on which the account expires, or -1 for never.'),
    nologinit: flag.default(false).about('Keeps a new user out of the lastlog and faillog databases.'),
    allow_uid_change: flag.default(false),
    allow_gid_change: flag.default(false),
    loginclass,
    local,
    ...each('win_homedrive win_profile win_logonscript win_description', windowsOnly),
  };
}

export type WantedUser = InferFields<ReturnType<typeof userParameters>>;
