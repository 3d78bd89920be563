import { MusterError } from '@muster/values';
import { RateLimiterMemory, RateLimiterRes } from 'rate-limiter-flexible';

const WINDOW_SECONDS = 60;
const FAILURES_PER_USER = 10;
const FAILURES_PER_ADDRESS = 100;

export class TooManyLogins extends MusterError {
  constructor(readonly retryAfterSeconds: number) {
    super('TOO_MANY_LOGINS', `Too many failed logins. Try again in ${retryAfterSeconds} s.`);
  }
}

/** Limits failed logins. Both limits count by address, so that someone elsewhere cannot lock a user out. */
export class LoginThrottle {
  readonly #byUser = new RateLimiterMemory({ points: FAILURES_PER_USER, duration: WINDOW_SECONDS });
  readonly #byAddress = new RateLimiterMemory({ points: FAILURES_PER_ADDRESS, duration: WINDOW_SECONDS });
  readonly #turns = new Map<string, Promise<unknown>>();

  /** One user's attempts take turns: guesses in parallel gain nothing, and right ones in parallel are not refused. */
  attempt<T>(address: string, user: string, logIn: () => Promise<T>): Promise<T> {
    // Spellings that a directory takes for one name share one count.
    const key = `${address} ${user.normalize('NFKC').toLowerCase().replace(/\s+/g, ' ').trim()}`;
    const result = (this.#turns.get(key) ?? Promise.resolve()).then(() => this.#counted(address, key, logIn));
    const turn: Promise<unknown> = result
      .catch(() => {})
      .then(() => this.#turns.get(key) === turn && this.#turns.delete(key));
    this.#turns.set(key, turn);
    return result;
  }

  async #counted<T>(address: string, key: string, logIn: () => Promise<T>): Promise<T> {
    try {
      await this.#byAddress.consume(address);
      await this.#byUser.consume(key);
    } catch (refusal) {
      throw refusal instanceof RateLimiterRes ? new TooManyLogins(Math.ceil(refusal.msBeforeNext / 1000)) : refusal;
    }
    const result = await logIn();
    await Promise.all([this.#byUser.delete(key), this.#byAddress.reward(address)]);
    return result;
  }
}
