import { pause } from '@muster/protocol';
import { codeOf, MusterError } from '@muster/values';
import type { Admission } from './logins.ts';

const PERIOD_MS = 2000;
/** With the longest `token_recheck_interval`, work goes on for less than a minute after the account was last seen. */
const DOUBT_MS = 25_000;

/**
 * For a request that lasts, such as a batch or a list of commands. Calls `stop` once the account has lost the rights with
 * which it began, or has not been confirmed for a while. A short outage of a directory does not cut the work off.
 */
export function watchAccount(admission: Admission, signal: AbortSignal, stop: (reason: unknown) => void): void {
  let doubt: NodeJS.Timeout | undefined;
  const unconfirmed = (): void =>
    stop(new MusterError('ACCOUNT_UNCHECKED', 'The account cannot be checked now, so no more jobs were started'));
  const look = async (): Promise<void> => {
    doubt ??= setTimeout(unconfirmed, DOUBT_MS);
    try {
      await admission.confirm();
      clearTimeout(doubt);
      doubt = undefined;
    } catch (error) {
      if (codeOf(error) !== 'ACCOUNT_UNCHECKED') stop(error);
    }
  };
  signal.addEventListener('abort', () => clearTimeout(doubt));
  void (async () => {
    for (await pause(PERIOD_MS, signal); !signal.aborted; await pause(PERIOD_MS, signal)) await look();
  })();
}
