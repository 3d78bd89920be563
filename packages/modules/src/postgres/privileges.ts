import { ExecutionError } from '@muster/host';
import { identifier, literal, type Postgres } from './server.ts';

export const OBJECT_TYPES = [
  'table',
  'sequence',
  'schema',
  'tablespace',
  'language',
  'database',
  'function',
  'group',
] as const;

export interface Grant {
  /** The role. */
  readonly name: string;
  readonly object_name: string;
  readonly object_type: (typeof OBJECT_TYPES)[number];
  readonly privileges: readonly string[];
  /** The schema of a table, sequence or function. */
  readonly prepend: string;
  readonly grant_option?: boolean;
}

/** The catalog of each kind, the prefix of its columns, and its letter for `acldefault`. */
const CATALOGS = {
  table: ['pg_class', 'rel', 'r'],
  sequence: ['pg_class', 'rel', 's'],
  function: ['pg_proc', 'pro', 'f'],
  schema: ['pg_namespace', 'nsp', 'n'],
  tablespace: ['pg_tablespace', 'spc', 't'],
  language: ['pg_language', 'lan', 'l'],
  database: ['pg_database', 'dat', 'd'],
} as const;

const IN_SCHEMAS = ['table', 'sequence', 'function'];

function isEvery({ object_name, object_type }: Grant): boolean {
  return object_name.toUpperCase() === 'ALL' && IN_SCHEMAS.includes(object_type);
}

function isPublic({ name }: Grant): boolean {
  return name.toLowerCase() === 'public';
}

/** A function is named with its argument types, which stay as they are written. */
function qualified({ object_name, object_type, prepend }: Grant): string {
  if (!IN_SCHEMAS.includes(object_type)) return identifier(object_name);
  const [, name = object_name, signature = ''] =
    (object_type === 'function' && /^(.*?)(\([\w\s,.[\]]*\))$/.exec(object_name)) || [];
  return `${identifier(prepend)}.${identifier(name)}${signature}`;
}

function selection(grant: Grant, prefix: string): string {
  const { object_name, object_type, prepend } = grant;
  if (object_type === 'function' && object_name.includes('('))
    return `o.oid = to_regprocedure(${literal(qualified(grant))})`;
  return [
    isEvery(grant) ? 'true' : `${prefix}name = ${literal(object_name)}`,
    ...(IN_SCHEMAS.includes(object_type)
      ? [`${prefix}namespace = (SELECT oid FROM pg_namespace WHERE nspname = ${literal(prepend)})`]
      : []),
    ...(object_type === 'table'
      ? ["relkind IN ('r', 'p', 'v', 'm', 'f')"]
      : object_type === 'sequence'
        ? ["relkind = 'S'"]
        : []),
    ...(object_type === 'function' ? ["prokind <> 'p'"] : []),
  ].join(' AND ');
}

function privilegesOf({ privileges }: Grant): string[] {
  const names = privileges.map((name) =>
    name
      .toUpperCase()
      .replace(/^TEMP$/, 'TEMPORARY')
      .replace(/^ALL PRIVILEGES$/, 'ALL'),
  );
  if (names.length === 0 || !names.every((name) => /^[A-Z]+$/.test(name)))
    throw new ExecutionError('privileges must be words such as SELECT or ALL');
  return names;
}

/** Whether the role itself has all, some or none of the privileges. Nothing if there is no such object. */
export async function heldPrivileges(
  server: Postgres,
  grant: Grant,
): Promise<{ hasAll: boolean; hasAny: boolean } | undefined> {
  const grantee = isPublic(grant) ? '0' : `(SELECT oid FROM pg_roles WHERE rolname = ${literal(grant.name)})`;
  if (grant.object_type === 'group') {
    const row = await server.row<{ admin: boolean | null }>(
      `SELECT (SELECT bool_or(admin_option) FROM pg_auth_members WHERE roleid = g.oid AND member = ${grantee}) AS admin FROM pg_roles g WHERE rolname = ${literal(grant.object_name)}`,
    );
    return (
      row && { hasAll: row.admin === true || (row.admin === false && !grant.grant_option), hasAny: row.admin !== null }
    );
  }
  const [catalog, prefix, letter] = CATALOGS[grant.object_type];
  const defaults = `acldefault('${letter}', ${catalog === 'pg_database' ? 'datdba' : `${prefix}owner`})`;
  const objects = await server.rows<{ held: string[]; every: string[] }>(`
    SELECT array(SELECT privilege_type FROM aclexplode(coalesce(${prefix}acl, ${defaults})) WHERE grantee = ${grantee} AND (is_grantable OR ${!grant.grant_option})) AS held,
      array(SELECT privilege_type FROM aclexplode(${defaults})) AS every
    FROM ${catalog} o WHERE ${selection(grant, prefix)}`);
  if (objects.length === 0 && !isEvery(grant)) return undefined;
  const names = privilegesOf(grant);
  const holdings = objects.flatMap(({ held, every }) =>
    (names.includes('ALL') ? every : names).map((name) => held.includes(name)),
  );
  return { hasAll: holdings.every(Boolean), hasAny: holdings.some(Boolean) };
}

export function grantStatement(grant: Grant, verb: 'GRANT' | 'REVOKE'): string {
  const type = grant.object_type.toUpperCase();
  const role = `${verb === 'GRANT' ? 'TO' : 'FROM'} ${isPublic(grant) ? 'PUBLIC' : identifier(grant.name)}`;
  if (grant.object_type === 'group')
    return `${verb} ${identifier(grant.object_name)} ${role}${grant.grant_option ? ' WITH ADMIN OPTION' : ''}`;
  const object = isEvery(grant) ? `ALL ${type}S IN SCHEMA ${identifier(grant.prepend)}` : `${type} ${qualified(grant)}`;
  return `${verb} ${privilegesOf(grant).join(', ')} ON ${object} ${role}${grant.grant_option ? ' WITH GRANT OPTION' : ''}`;
}
