import { Client } from '@muster/client';
import { Rights } from './access/rights.ts';
import type { Admission, LoginParts, Logins } from './auth/logins.ts';
import type { Tokens } from './auth/tokens.ts';
import type { Catalogue } from './catalogue.ts';

export interface ApiParts extends LoginParts {
  readonly catalogue: Catalogue;
  readonly logins: Logins;
  readonly tokens: Tokens;
  /** Aborts when the server stops. */
  readonly stopping: AbortSignal;
}

/** Someone who has proved who they are. */
export interface Caller {
  readonly user: string;
  /** Marks the jobs of this login. Two methods may each have a user of the same name. */
  readonly owner: string;
  readonly rights: Rights;
  /** Its jobs are recorded under the user's name. */
  readonly client: Client;
  readonly admission: Admission;
}

export function callerFor({ master, lists }: LoginParts, admission: Admission): Caller {
  const { user, eauth } = admission;
  const owner = `${eauth}:${user}`;
  const client = new Client(master, user, owner);
  return { user, owner, client, rights: new Rights(lists.of(admission).rules, client, owner), admission };
}
