import { Client } from '@muster/client';
import type { Identity } from './access/lists.ts';
import { Rights } from './access/rights.ts';
import type { LoginParts, Logins } from './auth/logins.ts';

export interface ApiParts extends LoginParts {
  readonly logins: Logins;
  /** Aborts when the server stops. */
  readonly stopping: AbortSignal;
}

/** Someone who has proved who they are. */
export interface Caller {
  readonly user: string;
  readonly rights: Rights;
  /** Its jobs are recorded under the user's name. */
  readonly client: Client;
}

export function callerFor({ master, lists }: LoginParts, identity: Identity): Caller {
  const client = new Client(master, identity.user);
  return { user: identity.user, client, rights: new Rights(lists.of(identity).rules, client) };
}
