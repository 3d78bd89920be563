import { randomBytes } from 'node:crypto';
import type { MasterConnection } from '@muster/client';
import type { ApiServerOptions, Logger, MasterConfig } from '@muster/config';
import type { Login } from '@muster/protocol';
import { type Dict, MusterError, messageOf, str, t } from '@muster/values';
import type { AccessLists, Identity } from '../access/lists.ts';
import type { Authenticator } from './authenticator.ts';
import { configuredAuthenticators } from './methods.ts';
import { sha256 } from './secrets.ts';
import { LoginThrottle } from './throttle.ts';

export const CREDENTIALS = {
  username: t.text.optional().about("The user's name."),
  password: t.text.optional().about("The user's password."),
  eauth: t.text.optional().about('A key of `external_auth`, such as `pam`.'),
};

const MAX_NAME_LENGTH = 256;
const MAX_PASSWORD_LENGTH = 4096;

export interface LoginParts {
  readonly config: MasterConfig;
  readonly options: ApiServerOptions;
  readonly master: MasterConnection;
  readonly lists: AccessLists;
  readonly log: Logger;
}

const hashOf = (token: string): string => sha256(token).toString('hex');

/** Checks passwords, and gives and checks tokens. The master's store holds only their hashes. */
export class Logins {
  readonly #authenticators: ReadonlyMap<string, Authenticator>;
  readonly #throttle = new LoginThrottle();

  constructor(private readonly parts: LoginParts) {
    this.#authenticators = configuredAuthenticators(parts.config, parts.log);
  }

  methods(): string[] {
    return [...this.#authenticators.keys()];
  }

  /** Every refusal reads the same, and the log has the reason. */
  async identify(given: Dict, address: string): Promise<Identity> {
    const { username = '', password = '', eauth = '' } = t.record(CREDENTIALS).read(given);
    const user = username.slice(0, MAX_NAME_LENGTH);
    const refuse = (reason: string): never => {
      this.parts.log.warn({ user, address }, `A login was refused: ${reason}`);
      throw new MusterError('NOT_LOGGED_IN', 'Could not authenticate using provided credentials');
    };
    return this.#throttle.attempt(address, user, async () => {
      const authenticate = this.#authenticators.get(eauth) ?? refuse('its eauth is not configured');
      if (user !== username || !/^\P{Cc}+$/u.test(user))
        refuse('the name is empty, too long or has control characters');
      if (password === '' || password.length > MAX_PASSWORD_LENGTH || password.includes('\0'))
        refuse('the password is empty, too long or has a NUL');
      if (!this.#mayComeFrom(user, address)) refuse('api_acl does not list its address');
      const account = await authenticate(user, password).catch((error) =>
        refuse(`${eauth} failed: ${messageOf(error)}`),
      );
      const identity = { ...(account ?? refuse('the name or the password is wrong')), eauth };
      // The account's own name may have a narrower entry than the name that was typed.
      if (!this.#mayComeFrom(identity.user, address)) refuse('api_acl does not list its address');
      return this.parts.lists.of(identity).rules.length > 0 ? identity : refuse('the user has no access list');
    });
  }

  #mayComeFrom(user: string, address: string): boolean {
    const users = this.parts.options.api_acl?.users;
    if (!users?.size) return true;
    const allowed = [users.get(users.has(user) ? user : '*') ?? []].flat().map(str);
    return allowed.includes('*') || allowed.includes(address);
  }

  async issue(identity: Identity): Promise<{ token: string; login: Login }> {
    const token = randomBytes(32).toString('hex');
    const start = Date.now() / 1000;
    const login = { ...identity, start, expire: start + this.parts.config.token_expire };
    await this.parts.master.call('tokens.set', { hash: hashOf(token), login });
    this.parts.log.info({ user: login.user, eauth: login.eauth }, 'A user logged in');
    return { token, login };
  }

  async check(token: string | undefined): Promise<Login> {
    const { login } = token ? await this.parts.master.call('tokens.get', { hash: hashOf(token) }) : {};
    if (login && login.expire * 1000 > Date.now() && this.#authenticators.has(login.eauth)) return login;
    throw new MusterError('NOT_LOGGED_IN', token ? 'The token is unknown or has expired' : 'Please log in');
  }

  async revoke(token: string): Promise<void> {
    await this.parts.master.call('tokens.set', { hash: hashOf(token) });
  }
}
