import { messageOf } from '@muster/values';
import { type Account, AccountRefused } from '../authenticator.ts';
import type { PasswordCheck, Verdict } from './ask.ts';
import { matchesHash } from './hashes.ts';
import { pamUser } from './pam.ts';
import { unixAccount } from './unix-account.ts';

async function accountFor(check: PasswordCheck): Promise<Account | undefined> {
  if (check.by === 'hash')
    return matchesHash(check.password, check.hash) ? { user: check.user, groups: [], marks: {} } : undefined;
  const { default: koffi } = await import('koffi');
  return unixAccount(koffi, pamUser(koffi, check));
}

/** The other end of `checkInChildProcess`. */
export function answerPasswordCheck(): void {
  process.once('message', async (check: PasswordCheck) => {
    const verdict: Verdict = await accountFor(check).then(
      (account) => ({ account }),
      (error) => ({ failure: messageOf(error), isRefusal: error instanceof AccountRefused }),
    );
    process.send?.(verdict, () => process.exit());
  });
}
