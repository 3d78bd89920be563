// A user logs in with a password, which one of the methods of `external_auth` checks, and gets a token. The master
// stores only the token's hash. A token is good only while its account is, so each use asks `Accounts` whether the
// account is still as it was at the login. That answer is cached briefly, and a refusal ends the token.
import type { ApiServerOptions, Logger, MasterConfig } from '@muster/config';
import type { AuditNote, Login } from '@muster/protocol';
import { type Dict, MusterError, messageOf, str, t } from '@muster/values';
import type { AccessLists, Identity } from '../rules/lists.ts';
import { Accounts } from './accounts.ts';
import { type Claim, originOf } from './authenticator.ts';
import { openEvidence, sealEvidence } from './evidence.ts';
import { configuredAuthenticators } from './methods.ts';
import { LoginThrottle, TooManyLogins } from './throttle.ts';
import type { Tokens } from './tokens.ts';

export const CREDENTIALS = {
  username: t.text.optional().about("The user's name."),
  password: t.text.optional().about("The user's password."),
  eauth: t.text.optional().about('A key of `external_auth`, such as `pam`.'),
};

const MAX_NAME_LENGTH = 256;
const MAX_PASSWORD_LENGTH = 4096;

export interface LoginParts {
  readonly config: MasterConfig;
  readonly options?: Pick<ApiServerOptions, 'api_acl'>;
  readonly lists: AccessLists;
  readonly log: Logger;
  audit(note: AuditNote): void;
}

/** Someone who has just been let in, with the groups that the account has now. */
export interface Admission extends Identity {
  readonly claim: Claim;
  /** Where this request is from, as the audit trail says it. */
  readonly origin: string;
  /** Rejects unless the account still has the access list with which it was let in. */
  confirm(): Promise<void>;
}

const loginEnded = (): Error => new MusterError('NOT_LOGGED_IN', 'The token is unknown or has expired');

export class Logins {
  readonly methods: readonly string[];
  readonly #accounts: Accounts;
  readonly #throttle = new LoginThrottle();

  constructor(
    private readonly parts: LoginParts,
    private readonly tokens: Tokens,
  ) {
    const authenticators = configuredAuthenticators(parts.config, parts.log);
    this.methods = [...authenticators.keys()];
    this.#accounts = new Accounts(authenticators, parts.config.token_recheck_interval * 1000, parts.log);
  }

  /** Every refusal reads the same, and the log has the reason. */
  async identify(given: Dict, address: string): Promise<Admission> {
    const { username = '', password = '', eauth = '' } = t.record(CREDENTIALS).read(given);
    const user = username.slice(0, MAX_NAME_LENGTH);
    const origin = originOf(address);
    const noteRefusal = (reason: string): void =>
      this.parts.audit({ kind: 'refusal', action: 'login', user, origin, eauth, reason });
    const refuse = (reason: string): never => {
      this.parts.log.warn({ user, address: address.trim() }, `A login was refused: ${reason}`);
      noteRefusal(reason);
      throw new MusterError('NOT_LOGGED_IN', 'Could not authenticate using provided credentials');
    };
    const attempt = async (): Promise<Admission> => {
      if (!this.methods.includes(eauth)) refuse('its eauth is not configured');
      if (user !== username || !/^\P{Cc}+$/u.test(user))
        refuse('the name is empty, too long or has control characters');
      if (password === '' || password.length > MAX_PASSWORD_LENGTH || password.includes('\0'))
        refuse('the password is empty, too long or has a NUL');
      if (!this.#mayComeFrom(user, address)) refuse('api_acl does not list its address');
      const found = await this.#accounts
        .logIn(eauth, { username, password }, address)
        .catch((error) => refuse(`${eauth} failed: ${messageOf(error)}`));
      const claim = found ?? refuse('the name or the password is wrong');
      // The account's own name may have a narrower entry than the name that was typed.
      if (!this.#mayComeFrom(claim.user, address)) refuse('api_acl does not list its address');
      return this.#admit(eauth, claim, claim.groups, origin) ?? refuse('the user has no access list');
    };
    const admission = await this.#throttle.attempt(address, user, attempt).catch((error: unknown) => {
      if (error instanceof TooManyLogins) noteRefusal('there were too many failed logins');
      throw error;
    });
    this.parts.audit({ kind: 'login', user: admission.user, origin, eauth });
    return admission;
  }

  #mayComeFrom(user: string, address: string): boolean {
    const users = this.parts.options?.api_acl?.users;
    if (!users?.size) return true;
    const allowed = [users.get(users.has(user) ? user : '*') ?? []].flat().map(str);
    return allowed.includes('*') || allowed.includes(address);
  }

  async issue({ user, eauth, groups, claim }: Admission): Promise<{ token: string; login: Login }> {
    const start = Date.now() / 1000;
    const login = { user, eauth, groups, start, expire: start + this.parts.config.token_expire };
    const issued = await this.tokens.create((token) => ({ ...login, evidence: sealEvidence(token, claim) }));
    this.parts.log.info({ user, eauth }, 'A user logged in');
    return issued;
  }

  /** `address` is that of the request. It stands in for the login's where the token has no evidence. */
  async check(token: string | undefined, address: string): Promise<Login & Admission> {
    if (!token) throw new MusterError('NOT_LOGGED_IN', 'Please log in');
    const login = await this.tokens.find(token);
    const origin = originOf(address);
    const refused = (reason: string): Error => {
      this.parts.audit({ kind: 'refusal', action: 'token', user: login?.user ?? '', origin, reason });
      return loginEnded();
    };
    if (!login || !this.methods.includes(login.eauth)) throw refused('the token is unknown or has expired');
    const { user, eauth, groups } = login;
    const evidence = login.evidence ? openEvidence(token, login.evidence) : { address, marks: {} };
    if (!evidence || !this.#mayComeFrom(user, evidence.address))
      throw refused('the token is damaged, or api_acl does not list the address of its login');
    const claim = { user, groups, ...evidence };
    const groupsNow = await this.#groupsNow(eauth, claim, async (reason) => {
      this.parts.log.warn({ user, eauth }, `A token was ended: ${reason}`);
      // If this cannot be stored, the next use of the token meets the same refusal.
      await this.tokens.end(token, origin, reason).catch(() => {});
    });
    const admission = this.#admit(eauth, claim, groupsNow, origin);
    if (!admission) throw refused('the user has no access list');
    return { ...login, ...admission };
  }

  async #groupsNow(eauth: string, claim: Claim, onRefusal?: (reason: string) => Promise<void>): Promise<string[]> {
    const verdict = await this.#accounts.verdict(eauth, claim);
    if (verdict.is === 'good') return verdict.groups;
    if (verdict.is === 'unknown')
      throw new MusterError('ACCOUNT_UNCHECKED', 'The account cannot be checked now. Try again later.');
    await onRefusal?.(verdict.reason);
    throw loginEnded();
  }

  /** Gives nothing for a user without an access list. */
  #admit(eauth: string, claim: Claim, groups: string[], origin: string): Admission | undefined {
    const identity = { user: claim.user, eauth, groups };
    const { rules } = this.parts.lists.of(identity);
    const confirm = async (): Promise<void> => {
      const left = new Set(this.parts.lists.of({ ...identity, groups: await this.#groupsNow(eauth, claim) }).rules);
      if (!rules.every((rule) => left.has(rule)))
        throw new MusterError('NOT_ALLOWED', `${claim.user} has lost rights, so no more jobs were started`);
    };
    return rules.length > 0 ? { ...identity, claim, origin, confirm } : undefined;
  }
}
