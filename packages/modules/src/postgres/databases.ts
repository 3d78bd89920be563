import { type InferFields, t } from '@muster/values';
import { identifier, literal } from './server.ts';

export const databaseParameters = {
  tablespace: t.text.optional(),
  encoding: t.text.optional(),
  lc_collate: t.text.optional(),
  lc_ctype: t.text.optional(),
  owner: t.text.optional(),
  template: t.text.optional(),
};

export function createDatabaseStatement(name: string, options: InferFields<typeof databaseParameters>): string {
  const named = (['owner', 'template', 'tablespace'] as const).flatMap((key) =>
    options[key] ? [`${key} ${identifier(options[key])}`] : [],
  );
  const spelled = (['encoding', 'lc_collate', 'lc_ctype'] as const).flatMap((key) =>
    options[key] ? [`${key} ${literal(options[key])}`] : [],
  );
  return ['CREATE DATABASE', identifier(name), ...named, ...spelled].join(' ');
}

/** Gives an owner the schemas, tables, views and routines of the database that it runs in, apart from those of extensions. */
export function reownStatement(owner: string): string {
  const isOwn = (table: string): string =>
    `n.nspname !~ '^pg_|^information_schema$' AND NOT EXISTS (SELECT 1 FROM pg_depend WHERE objid = ${table}.oid AND deptype IN ('e', 'a', 'i'))`;
  const objects = [
    `SELECT 'SCHEMA ' || quote_ident(nspname) AS object FROM pg_namespace n WHERE ${isOwn('n')}`,
    `SELECT 'TABLE ' || c.oid::regclass FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE relkind IN ('r', 'p', 'v', 'm', 'S', 'f') AND ${isOwn('c')}`,
    `SELECT 'ROUTINE ' || p.oid::regprocedure FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace WHERE ${isOwn('p')}`,
  ];
  return `SELECT format('ALTER %s OWNER TO %I', object, ${literal(owner)}) FROM (${objects.join(' UNION ALL ')}) q \\gexec`;
}

/** A database cannot be dropped while sessions use it, so they are ended first. */
export function dropDatabaseStatements(name: string): string {
  return `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = ${literal(name)} AND pid <> pg_backend_pid();
    DROP DATABASE ${identifier(name)}`;
}
