import type { Admission, Applicant, LoginParts, Logins, Tokens } from '@muster/access';
import { Rights } from '@muster/access';
import { Client, type MasterConnection } from '@muster/client';
import type { ApiServerOptions } from '@muster/config';
import type { Catalogue } from './catalogue.ts';

export interface ApiParts extends LoginParts {
  readonly options: ApiServerOptions;
  readonly master: MasterConnection;
  readonly catalogue: Catalogue;
  readonly runners: Catalogue;
  readonly logins: Logins;
  readonly tokens: Tokens;
  /** Aborts when the server stops. */
  readonly stopping: AbortSignal;
}

/** Someone who has proved who they are. */
export interface Caller extends Applicant {
  /** Marks the jobs of this login. Two methods may each have a user of the same name. */
  readonly owner: string;
  /** Its jobs are recorded under the user's name. */
  readonly client: Client;
  readonly admission: Admission;
}

export function callerFor({ master, lists, audit }: ApiParts, admission: Admission): Caller {
  const { user, eauth, origin } = admission;
  const owner = `${eauth}:${user}`;
  const client = new Client(master, user, owner, origin);
  return {
    user,
    owner,
    origin,
    audit,
    client,
    rights: new Rights(lists.of(admission).rules, client, owner),
    admission,
  };
}
