// Says who a caller is and which access list holds, for both doors that other users can reach: the users' socket and
// the requests of Salt's Python clients. Both share its count of failed logins.
import {
  AccessLists,
  type Admission,
  barOf,
  Logins,
  localAddress,
  type PublisherAcl,
  type Rule,
  refusal,
  Tokens,
} from '@muster/access';
import type { Logger, MasterConfig } from '@muster/config';
import type { AuditNote, Caller, controlMethods, Greeting } from '@muster/protocol';
import { dict, MusterError, messageOf, once } from '@muster/values';
import { Accounts, isOwner } from './accounts.ts';

export interface Principal {
  readonly user: string;
  /** Marks the jobs of this user. Absent for the master's owner. */
  readonly owner?: string;
  readonly origin: string;
  /** Absent for the master's owner, who may do everything. */
  readonly rules?: readonly Rule[];
}

/** Gives the caller as of now, and rejects once the login or the entry has ended. */
export type Standing = () => Promise<Principal>;

export interface DoorkeeperParts {
  readonly config: MasterConfig;
  readonly log: Logger;
  readonly acl: PublisherAcl;
  readonly master: Caller<typeof controlMethods>;
  audit(note: AuditNote): void;
}

/** A process of this machine, and the door that it has come to. */
export interface Visitor {
  readonly uid: number;
  readonly door: 'local' | 'python';
}

/** No method of `external_auth` has this name. */
export const localOwner = (name: string | undefined): string => `unix:${name}`;

const originOf = ({ uid, door }: Visitor): string => `${door} uid ${uid}`;

export class Doorkeeper {
  readonly accounts = new Accounts();

  /** Made at the first login. A mistake in `external_auth` stops `salt-api`, and must not stop the master too. */
  readonly #logins = once((): { lists: AccessLists; logins: Logins } => {
    const { config, log } = this.parts;
    try {
      const lists = new AccessLists(config);
      return { lists, logins: new Logins({ ...this.parts, lists }, new Tokens(this.parts)) };
    } catch (error) {
      log.error(`Nobody can log in: ${messageOf(error)}`);
      throw new MusterError('INVALID_CONFIG', "external_auth has a mistake, which the master's log names");
    }
  });

  constructor(private readonly parts: DoorkeeperParts) {}

  /** The rules of `publisher_acl` for a user of this machine. None for one whom the blacklist bars. */
  async rulesOf(user: string | undefined): Promise<readonly Rule[]> {
    const { acl, config } = this.parts;
    if (user === undefined || barOf(config.publisher_acl_blacklist, user)) return [];
    return acl.rulesOf(user, acl.hasGroups ? await this.accounts.groupsOf(user) : []);
  }

  /** For a visitor who acts as the user that the kernel names, or who has a password or a token. */
  async admit(visitor: Visitor, greeting: Greeting): Promise<{ standing: Standing; token?: string }> {
    const name = await this.accounts.nameOf(visitor.uid);
    if (greeting.eauth !== undefined || greeting.token !== undefined) return this.#logIn(visitor, name, greeting);
    const standing = isOwner(visitor.uid)
      ? this.asOwner(visitor, name ?? String(visitor.uid), greeting.sudo_user)
      : this.asUser(visitor, name);
    await standing();
    return { standing };
  }

  asOwner(visitor: Visitor, name: string, sudoUser: string | undefined): Standing {
    const { sudo_acl, publisher_acl } = this.parts.config;
    const user = sudoUser === undefined ? name : `sudo_${sudoUser}`;
    if (sudoUser !== undefined && sudo_acl && publisher_acl.size > 0) return this.asUser(visitor, sudoUser, user);
    return async () => ({ user, origin: originOf(visitor) });
  }

  asUser(visitor: Visitor, name: string | undefined, user = name ?? String(visitor.uid)): Standing {
    return async () => {
      this.#checkBlacklist(visitor, user);
      const rules = await this.rulesOf(name);
      if (rules.length > 0) return { user, owner: localOwner(name), origin: originOf(visitor), rules };
      throw this.refuse(visitor, user, `${name ?? `The user ${visitor.uid}`} has no entry in publisher_acl`);
    };
  }

  refuse(visitor: Visitor, user: string, reason: string): MusterError {
    return refusal({ user, origin: originOf(visitor), audit: this.parts.audit }, { action: 'connection' }, reason);
  }

  #checkBlacklist(visitor: Visitor, user: string): void {
    const bar = barOf(this.parts.config.publisher_acl_blacklist, user);
    if (bar) throw this.refuse(visitor, user, bar);
  }

  async #logIn(
    visitor: Visitor,
    name: string | undefined,
    { eauth, username, password, token, make_token, sudo_user }: Greeting,
  ): Promise<{ standing: Standing; token?: string }> {
    if (name !== undefined)
      this.#checkBlacklist(visitor, isOwner(visitor.uid) && sudo_user ? `sudo_${sudo_user}` : name);
    const { lists, logins } = this.#logins();
    // A user can have thousands of ids without a name, for containers, and must not get more guesses by that.
    const address = localAddress(name === undefined ? 'uid without a name' : `uid ${visitor.uid}`);
    const principalOf = (admission: Admission): Principal => {
      const { user } = admission;
      this.#checkBlacklist(visitor, user);
      return { user, owner: `${admission.eauth}:${user}`, origin: originOf(visitor), rules: lists.of(admission).rules };
    };
    if (token !== undefined) {
      const standing = async (): Promise<Principal> => principalOf(await logins.check(token, address));
      await standing();
      return { standing };
    }
    const admission = await logins.identify(dict({ eauth, username, password }), address);
    const principal = principalOf(admission);
    const issued = make_token ? await logins.issue(admission) : undefined;
    return { standing: () => admission.confirm().then(() => principal), token: issued?.token };
  }
}
