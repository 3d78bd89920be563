import { messageOf } from '@muster/values';
import type { Account } from '../authenticator.ts';
import type { PasswordCheck, Verdict } from './ask.ts';
import { matchesHash } from './hashes.ts';
import { pamUser } from './pam.ts';
import { unixAccount } from './unix-account.ts';

async function accountFor(check: PasswordCheck): Promise<Account | undefined> {
  const { user, password } = check;
  if (check.by === 'hash') return matchesHash(password, check.hash) ? { user, groups: [] } : undefined;
  const { default: koffi } = await import('koffi');
  return unixAccount(koffi, pamUser(koffi, check.service, user, password));
}

/** The other end of `checkApart`. */
export function answerPasswordCheck(): void {
  process.once('message', async (check: PasswordCheck) => {
    const verdict: Verdict = await accountFor(check).then(
      (account) => ({ account }),
      (error) => ({ failure: messageOf(error) }),
    );
    process.send?.(verdict, () => process.exit());
  });
}
