import { t } from '@muster/values';
import { kind } from './kinds.ts';

export function loginOptions() {
  // Salt's sample configuration sets several of these to ''.
  const text = (about: string, fallback = '') => t.text.default(fallback).about(about);
  const flag = (about: string) => kind.flag.default(false).about(about);
  return {
    token_recheck_interval: kind
      .wholeNumber(0, 30)
      .default(15)
      .about("Seconds after which a token's account is checked again."),
    'auth.pam.service': kind.text.default('login').about('The PAM service that checks logins.'),
    'auth.pam.timeout': kind.interval.default(30).about('Seconds that PAM has for one login.'),
    'auth.ldap.uri': text('URLs of the directory, tried in order. Replaces `server`, `port` and `tls`.'),
    'auth.ldap.server': text("The directory's host.", 'localhost'),
    'auth.ldap.port': kind.port.optional().about('Its port: 389, or 636 with `tls`.'),
    'auth.ldap.tls': flag('Connect with TLS.'),
    'auth.ldap.starttls': flag('Switch to TLS before anything else is sent.'),
    'auth.ldap.no_verify': flag("Take any certificate as the directory's."),
    'auth.ldap.ca_certs': kind.path.optional().about("Authorities that the directory's certificate must come from."),
    'auth.ldap.timeout': kind.interval.default(10).about('Seconds that each server has for one login.'),
    'auth.ldap.anonymous': flag('Search for the user without an account.'),
    'auth.ldap.auth_by_group_membership_only': flag('Changes nothing: the password is always checked.'),
    'auth.ldap.basedn': text('Where searches begin.'),
    'auth.ldap.binddn': text("The account that searches or, without `bindpw`, the user's own DN."),
    'auth.ldap.bindpw': text('The password of the account that searches.'),
    'auth.ldap.filter': text("Finds the user's entry."),
    'auth.ldap.scope': kind.wholeNumber(0, 2).default(2).about('0 is `basedn` alone, 1 its children, 2 all below it.'),
    'auth.ldap.groupou': text('The unit under `basedn` that holds the groups.', 'Groups'),
    'auth.ldap.groupclass': text('The object class of groups.', 'posixGroup'),
    'auth.ldap.groupattribute': text("The attribute that lists an entry's groups.", 'memberOf'),
    'auth.ldap.accountattributename': text("The attribute that holds a member's name.", 'memberUid'),
    'auth.ldap.persontype': text('The object class of users in Active Directory.', 'person'),
    'auth.ldap.activedirectory': flag('Find groups as Active Directory keeps them.'),
    'auth.ldap.freeipa': flag('Find groups as FreeIPA keeps them.'),
    'auth.ldap.group_basedn': text('With `freeipa`, where the search for groups begins.'),
    'auth.ldap.group_filter': text("With `freeipa`, finds the user's groups."),
  };
}
