import { ExecutionError } from '@muster/host';
import { account, identifier, type Mysql } from './server.ts';

export interface Grant {
  readonly grant: string;
  /** `db.*`, `db.table` or `*.*`. */
  readonly database: string;
  readonly user: string;
  readonly host: string;
  readonly grant_option: boolean;
  readonly escape: boolean;
}

/** What a privilege is called when it is shown, where that differs from what may be granted. */
const SHOWN_AS: Readonly<Record<string, string>> = {
  ALL: 'ALL PRIVILEGES',
  'BINLOG MONITOR': 'REPLICATION CLIENT',
  'REPLICATION REPLICA': 'REPLICATION SLAVE',
  'SLAVE MONITOR': 'REPLICA MONITOR',
};

function privilegesIn(list: string): string[] {
  return (list.match(/[^,(]+(\([^)]*\))?/g) ?? []).flatMap((item) => {
    const [, words = '', columns] = /^([^(]*)(?:\((.*)\))?$/.exec(item.trim()) ?? [];
    const name = words.trim().toUpperCase().replace(/\s+/g, ' ');
    return (
      columns?.split(',').map((column) => `${name} (${column.trim().replaceAll('`', '').toLowerCase()})`) ?? [
        SHOWN_AS[name] ?? name,
      ]
    );
  });
}

function scopeOf({ database, escape: escapes }: Grant): string {
  const dot = database.lastIndexOf('.');
  if (dot < 0) throw new ExecutionError(`database must be of the form db.* or db.table, not ${database}`);
  const [schema, table] = [database.slice(0, dot), database.slice(dot + 1)];
  const bare = (name: string): string => (escapes ? name : name.replace(/^`(.*)`$/, '$1'));
  // In a grant on a whole database, an underscore would match any character.
  const pattern = escapes && table === '*' ? schema.replaceAll('_', '\\_') : bare(schema);
  return [pattern, bare(table)].map((name) => (name === '*' ? name : identifier(name))).join('.');
}

export function userGrants(server: Mysql, user: string, host: string): Promise<string[]> {
  return server
    .column(`SHOW GRANTS FOR ${account(user, host)}`)
    .then((lines) => lines.map((line) => line.replace(/ IDENTIFIED .*?(?= WITH GRANT OPTION|$)/, '')));
}

export async function heldPrivileges(
  server: Mysql,
  wanted: Grant,
): Promise<{ hasAll: boolean; hasAny: boolean; hasOthers: boolean }> {
  const marker = ` ON ${scopeOf(wanted)} TO `;
  const lines = (await userGrants(server, wanted.user, wanted.host)).filter(
    (line) => line.startsWith('GRANT ') && line.includes(marker),
  );
  const held = lines.flatMap((line) => privilegesIn(line.slice('GRANT '.length, line.indexOf(marker))));
  const canGrant = lines.some((line) => line.includes(' WITH GRANT OPTION'));
  // MySQL 8 spells ALL out on *.*.
  const hasEvery =
    held.includes('ALL PRIVILEGES') ||
    ['SUPER', 'CREATE USER', 'CREATE ROLE', 'DROP ROLE', 'SHUTDOWN', 'FILE'].every((name) => held.includes(name));
  const names = privilegesIn(wanted.grant);
  const has = (name: string): boolean => (name === 'GRANT OPTION' ? canGrant : hasEvery || held.includes(name));
  const real = held.filter((name) => name !== 'USAGE');
  const wantsEvery = names.includes('ALL PRIVILEGES');
  return {
    hasAll: names.every((name) => name === 'USAGE' || has(name)) && (canGrant || !wanted.grant_option),
    hasAny: wantsEvery ? real.length > 0 : names.some((name) => name !== 'USAGE' && has(name)),
    hasOthers: !wantsEvery && real.some((name) => !names.includes(name)),
  };
}

export function grantStatement(wanted: Grant, verb: 'GRANT' | 'REVOKE'): string {
  if (!/^[\w\s,()]+$/.test(wanted.grant))
    throw new ExecutionError(`grant must list privileges such as select,insert, not ${wanted.grant}`);
  const [scope, who] = [scopeOf(wanted), account(wanted.user, wanted.host)];
  if (verb === 'GRANT')
    return `GRANT ${wanted.grant} ON ${scope} TO ${who}${wanted.grant_option ? ' WITH GRANT OPTION' : ''}`;
  return `${wanted.grant_option ? `REVOKE GRANT OPTION ON ${scope} FROM ${who};\n` : ''}REVOKE ${wanted.grant} ON ${scope} FROM ${who}`;
}
