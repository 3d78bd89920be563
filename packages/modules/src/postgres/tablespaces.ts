import { type Dict, str } from '@muster/values';
import { identifier, literal, type Postgres } from './server.ts';

interface Tablespace {
  readonly owner: string;
  readonly location: string;
  /** Each as `name=value`. */
  readonly options: readonly string[] | null;
}

export function findTablespace(server: Postgres, name: string): Promise<Tablespace | undefined> {
  return server.row(`
    SELECT pg_get_userbyid(spcowner) AS owner, pg_tablespace_location(oid) AS location, spcoptions AS options
    FROM pg_tablespace WHERE spcname = ${literal(name)}`);
}

export function optionList(options: Dict): string {
  return [...options].map(([key, value]) => `${identifier(str(key))} = ${literal(str(value))}`).join(', ');
}

export function createTablespaceStatement(name: string, location: string, owner?: string, options?: Dict): string {
  const clauses = [
    owner && `OWNER ${identifier(owner)}`,
    `LOCATION ${literal(location)}`,
    options?.size && `WITH (${optionList(options)})`,
  ];
  return `CREATE TABLESPACE ${identifier(name)} ${clauses.filter(Boolean).join(' ')}`;
}
