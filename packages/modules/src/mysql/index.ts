import type { Domain } from '@muster/runtime';
import { mysqlFunctions } from './functions.ts';
import { mysqlDatabaseStates } from './states/databases.ts';
import { mysqlGrantStates } from './states/grants.ts';
import { mysqlUserStates } from './states/users.ts';

/** MySQL and MariaDB, through their command-line client. */
export const mysqlDomain: Domain = {
  functions: mysqlFunctions,
  states: () => [...mysqlDatabaseStates(), ...mysqlGrantStates(), ...mysqlUserStates()],
};
