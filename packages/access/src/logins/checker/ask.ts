// PAM and slow password hashes run in a child process, so that a module that hangs or crashes cannot stop the server.
// This file starts that process and limits how many run at once. `answer.ts` is the child's side.
import { fork } from 'node:child_process';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { type Account, AccountRefused } from '../authenticator.ts';

export interface PamCheck {
  readonly by: 'pam';
  readonly service: string;
  readonly user: string;
  /** Without one, only the account is checked. */
  readonly password?: string;
  /** Where the user is. */
  readonly host: string;
}

export type PasswordCheck =
  PamCheck | { readonly by: 'hash'; readonly user: string; readonly password: string; readonly hash: string };

export interface Verdict {
  readonly account?: Account | undefined;
  readonly failure?: string;
  /** The failure is a definite no. */
  readonly isRefusal?: boolean;
}

/** Anyone can ask for a login, and each process takes memory. */
const MAX_PROCESSES = 16;
const inTurn = /* @__PURE__ */ pLimit(MAX_PROCESSES);
/** A queue of their own, so that a flood of logins does not hold up those who are logged in. */
const recheckInTurn = /* @__PURE__ */ pLimit(MAX_PROCESSES);

function ask(check: PasswordCheck, seconds: number): Promise<Verdict> {
  return new Promise((resolve, reject) => {
    const child = fork(join(__dirname, 'password-check.cjs'), {
      execArgv: [],
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
      timeout: Math.ceil(seconds * 1000),
      killSignal: 'SIGKILL',
    });
    child.on('error', reject).once('message', (verdict) => resolve(verdict as Verdict));
    child.once('close', (code, signal) =>
      resolve({ failure: child.killed ? `no answer in ${seconds} s` : `the check ended with ${signal ?? code}` }),
    );
    child.send(check);
  });
}

/**
 * Checks a password in a process of its own, where a slow hash or a PAM module that hangs or crashes cannot stop the
 * server. The password travels only over the channel between the two.
 */
export async function checkInChildProcess(check: PasswordCheck, seconds: number): Promise<Account | undefined> {
  const { account, failure, isRefusal } = await (check.password === undefined ? recheckInTurn : inTurn)(
    ask,
    check,
    seconds,
  );
  if (failure !== undefined) throw isRefusal ? new AccountRefused(failure) : new Error(failure);
  return account;
}
