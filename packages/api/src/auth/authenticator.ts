import type { Logger, MasterConfig } from '@muster/config';
import type { Dict } from '@muster/values';

export interface Account {
  /** The one spelling that access lists are matched against, however the name was typed. */
  readonly user: string;
  readonly groups: string[];
}

/** Gives the account, or nothing if the name or the password is wrong. It throws if it cannot tell. */
export type Authenticator = (username: string, password: string) => Promise<Account | undefined>;

export interface AuthenticatorParts {
  readonly config: MasterConfig;
  /** This method's entry in `external_auth`, where its own settings begin with `^`. */
  readonly settings: Dict;
  readonly log: Logger;
}
