import type { Logger, MasterConfig } from '@muster/config';
import type { Dict } from '@muster/values';

/**
 * Facts about an account that must stay as they were at the login, such as its password's hash. Each key is a phrase for
 * the log. A fact that only one of two checks could see is not compared.
 */
export type Marks = Readonly<Record<string, string>>;

export interface Account {
  /** The one spelling that access lists are matched against, however the name was typed. */
  readonly user: string;
  readonly groups: string[];
  readonly marks: Marks;
}

export interface Credentials {
  readonly username: string;
  readonly password: string;
}

/** Begins the address of a login from the master's own machine. No header of HTTP can hold a line break, so no proxy reports one. */
const LOCAL = '\nlocal ';

export const localAddress = (who: string): string => LOCAL + who;
export const isLocal = (address: string): boolean => address.startsWith(LOCAL);
/** As the audit trail says it. */
export const originOf = (address: string): string => (isLocal(address) ? address.trim() : `api ${address}`);

/** An account as it was at a login. Tokens of release 0.1.0 have no marks. */
export interface Claim extends Account {
  /** Where the login came from. */
  readonly address: string;
  /** Only for a method that `needsPassword`. */
  readonly credentials?: Credentials | undefined;
}

/** A definite no about an account. Any other error means that the method cannot tell. */
export class AccountRefused extends Error {}

/** One method of `external_auth`. */
export interface Authenticator {
  /** Gives the account, or nothing if the name or the password is wrong. */
  logIn(credentials: Credentials, address: string): Promise<Account | undefined>;
  /** Gives the account as it is now, or nothing if it is gone. */
  recheck(claim: Claim): Promise<Account | undefined>;
  /** It can look at an account only as that user. */
  readonly needsPassword?: boolean;
}

export interface AuthenticatorParts {
  readonly config: MasterConfig;
  /** This method's entry in `external_auth`, where its own settings begin with `^`. */
  readonly settings: Dict;
  readonly log: Logger;
}
