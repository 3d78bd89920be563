import type { Logger } from '@muster/config';
import { messageOf } from '@muster/values';
import { type Account, AccountRefused, type Authenticator, type Claim, type Credentials } from './authenticator.ts';
import { sha256 } from './secrets.ts';

/** How soon a method that could not tell is asked again. */
const RETRY_MS = 2000;

export type Verdict =
  | { readonly is: 'good'; readonly groups: string[] }
  | { readonly is: 'refused'; readonly reason: string }
  | { readonly is: 'unknown' };

interface Remembered {
  readonly verdict: Promise<Verdict>;
  staleAt: number;
}

const digestOf = (text: string): string => sha256(text).toString('base64');
const keyOf = (eauth: string, { user, groups, address, marks, credentials }: Claim): string =>
  digestOf(JSON.stringify([eauth, user, groups, address, marks, credentials]));

function verdictOn(claim: Claim, account: Account | undefined): Verdict {
  if (account?.user !== claim.user) return { is: 'refused', reason: 'the account is gone' };
  const [changed] =
    Object.entries(account.marks).find(([name, now]) => name in claim.marks && claim.marks[name] !== digestOf(now)) ??
    [];
  return changed ? { is: 'refused', reason: `${changed} has changed` } : { is: 'good', groups: account.groups };
}

/**
 * Says whether an account is still as it was at a login. An answer is reused for `freshMs`, by all logins that make the
 * same claim. Nothing runs in the background: the request that finds the answer stale waits for a new one.
 */
export class Accounts {
  /** Oldest first. */
  readonly #remembered = new Map<string, Remembered>();

  constructor(
    private readonly authenticators: ReadonlyMap<string, Authenticator>,
    private readonly freshMs: number,
    private readonly log: Logger,
  ) {}

  /** Gives nothing if the name or the password is wrong. */
  async logIn(eauth: string, credentials: Credentials, address: string): Promise<Claim | undefined> {
    const staleAt = performance.now() + this.freshMs;
    const method = this.authenticators.get(eauth);
    const account = await method?.logIn(credentials, address);
    if (!account) return undefined;
    const marks = Object.fromEntries(Object.entries(account.marks).map(([name, fact]) => [name, digestOf(fact)]));
    const claim = { ...account, marks, address, credentials: method?.needsPassword ? credentials : undefined };
    this.#remember(keyOf(eauth, claim), { verdict: Promise.resolve({ is: 'good', groups: claim.groups }), staleAt });
    return claim;
  }

  verdict(eauth: string, claim: Claim): Promise<Verdict> {
    const key = keyOf(eauth, claim);
    const askedAt = performance.now();
    const known = this.#remembered.get(key);
    if (known && known.staleAt > askedAt) return known.verdict;
    const asked: Remembered = {
      // Until it is answered, other requests join this check.
      staleAt: Number.POSITIVE_INFINITY,
      verdict: this.#ask(eauth, claim).then((verdict) => {
        const retryAt = performance.now() + Math.min(RETRY_MS, this.freshMs);
        asked.staleAt = verdict.is === 'unknown' ? retryAt : askedAt + this.freshMs;
        return verdict;
      }),
    };
    this.#remember(key, asked);
    return asked.verdict;
  }

  async #ask(eauth: string, claim: Claim): Promise<Verdict> {
    try {
      return verdictOn(claim, await this.authenticators.get(eauth)?.recheck(claim));
    } catch (error) {
      if (error instanceof AccountRefused) return { is: 'refused', reason: error.message };
      this.log.warn({ user: claim.user }, `An account could not be checked: ${eauth} failed: ${messageOf(error)}`);
      return { is: 'unknown' };
    }
  }

  #remember(key: string, entry: Remembered): void {
    const now = performance.now();
    for (const [oldKey, { staleAt }] of this.#remembered) {
      if (staleAt > now) break;
      this.#remembered.delete(oldKey);
    }
    this.#remembered.delete(key);
    this.#remembered.set(key, entry);
  }
}
