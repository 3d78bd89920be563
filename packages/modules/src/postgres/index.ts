import type { Domain } from '@muster/runtime';
import { postgresFunctions } from './functions.ts';
import { postgresClusterStates } from './states/clusters.ts';
import { postgresDatabaseStates } from './states/databases.ts';
import { postgresRoleStates } from './states/roles.ts';
import { postgresTablespaceStates } from './states/tablespaces.ts';

/** PostgreSQL, through psql and the cluster tools. */
export const postgresDomain: Domain = {
  functions: postgresFunctions,
  states: () => [
    ...postgresClusterStates(),
    ...postgresDatabaseStates(),
    ...postgresRoleStates(),
    ...postgresTablespaceStates(),
  ],
};
