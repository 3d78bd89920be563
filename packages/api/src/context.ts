import { Client } from '@muster/client';
import { Rights } from './access/rights.ts';
import type { Admission, LoginParts, Logins } from './auth/logins.ts';
import type { Tokens } from './auth/tokens.ts';

export interface ApiParts extends LoginParts {
  readonly logins: Logins;
  readonly tokens: Tokens;
  /** Aborts when the server stops. */
  readonly stopping: AbortSignal;
}

/** Someone who has proved who they are. */
export interface Caller {
  readonly user: string;
  readonly rights: Rights;
  /** Its jobs are recorded under the user's name. */
  readonly client: Client;
  readonly admission: Admission;
}

export function callerFor({ master, lists }: LoginParts, admission: Admission): Caller {
  const client = new Client(master, admission.user);
  return { user: admission.user, client, rights: new Rights(lists.of(admission).rules, client), admission };
}
