import { isIP } from 'node:net';
import { type Account, AccountRefused, type Authenticator, type AuthenticatorParts, isLocal } from './authenticator.ts';
import { checkInChildProcess } from './checker/ask.ts';
import { UNIX_MARKS } from './checker/unix-account.ts';

/** What a proxy reports need not be an address, and PAM's modules could take it for a host's name or a terminal's. */
function remoteHost(address: string): string {
  if (isIP(address)) return address;
  return isLocal(address) ? 'localhost' : 'UNKNOWN';
}

/** For a token without marks. The account stack may pass a deleted account, and `pam_unix` passes a locked one. */
function checkUnmarked(hadGroups: boolean, { marks }: Account): void {
  if (hadGroups && marks[UNIX_MARKS.exists] === 'false') throw new AccountRefused('the account is gone');
  if (marks[UNIX_MARKS.lock] === 'locked') throw new AccountRefused('the account is locked');
}

export function pamAuthenticator({ config }: AuthenticatorParts): Authenticator {
  const service = config['auth.pam.service'];
  const seconds = config['auth.pam.timeout'];
  return {
    logIn: ({ username: user, password }, address) =>
      checkInChildProcess({ by: 'pam', service, user, password, host: remoteHost(address) }, seconds),
    async recheck({ user, groups, marks, address }) {
      const account = await checkInChildProcess({ by: 'pam', service, user, host: remoteHost(address) }, seconds);
      if (account && !(UNIX_MARKS.exists in marks)) checkUnmarked(groups.length > 0, account);
      return account;
    },
  };
}
