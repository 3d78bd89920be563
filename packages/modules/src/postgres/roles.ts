import { createHash, createHmac, pbkdf2Sync, randomBytes } from 'node:crypto';
import { blankable, flag, spelledTruth, textList } from '@muster/runtime';
import { type InferFields, t } from '@muster/values';
import { identifier, literal, type Postgres } from './server.ts';

const SCRAM_ITERATIONS = 4096;
const HASHED = /^(md5[0-9a-f]{32}$|SCRAM-SHA-256\$)/;

/** Salt's name for each attribute, with its keyword and its column. */
const ATTRIBUTES = [
  ['createdb', 'CREATEDB', 'rolcreatedb'],
  ['createroles', 'CREATEROLE', 'rolcreaterole'],
  ['superuser', 'SUPERUSER', 'rolsuper'],
  ['replication', 'REPLICATION', 'rolreplication'],
  ['inherit', 'INHERIT', 'rolinherit'],
  ['login', 'LOGIN', 'rolcanlogin'],
] as const;

export const roleParameters = {
  createdb: flag.optional(),
  createroles: flag.optional(),
  superuser: flag.optional(),
  replication: flag.optional(),
  inherit: flag.optional(),
  login: flag.optional(),
  encrypted: t
    .custom<'md5' | 'scram-sha-256' | boolean>('md5, scram-sha-256, True or False', (value) =>
      value === 'md5' || value === 'scram-sha-256' ? value : spelledTruth(value),
    )
    .optional()
    .about("By default, the server's password_encryption."),
  valid_until: blankable(t.text),
  groups: textList.default([]),
};

export type WantedRole = InferFields<typeof roleParameters> & {
  readonly name: string;
  /** False removes the password. */
  readonly password: string | false | undefined;
  readonly refresh_password?: boolean;
  /** Only for a new role. */
  readonly connlimit?: number | undefined;
};

function scramOf(password: string, salt: Buffer, iterations: number): string {
  const salted = pbkdf2Sync(password.normalize('NFKC'), salt, iterations, 32, 'sha256');
  const keyFor = (name: string): Buffer => createHmac('sha256', salted).update(name).digest();
  const stored = createHash('sha256').update(keyFor('Client Key')).digest('base64');
  return `SCRAM-SHA-256$${iterations}:${salt.toString('base64')}$${stored}:${keyFor('Server Key').toString('base64')}`;
}

function md5Of(password: string, role: string): string {
  return `md5${createHash('md5')
    .update(password + role)
    .digest('hex')}`;
}

function isPassword(stored: string | null, { name, password, encrypted }: WantedRole): boolean {
  if (!password || stored === null || HASHED.test(password)) return stored === (password || null);
  const [, iterations, salt] = /^SCRAM-SHA-256\$(\d+):([^$]+)/.exec(stored) ?? [];
  if (salt === undefined) return encrypted !== 'scram-sha-256' && stored === md5Of(password, name);
  return encrypted !== 'md5' && stored === scramOf(password, Buffer.from(salt, 'base64'), Number(iterations));
}

/** It is hashed here, so that the server's log never sees it. */
async function passwordClause(server: Postgres, { name, password, encrypted }: WantedRole): Promise<string> {
  if (!password) return 'PASSWORD NULL';
  if (HASHED.test(password)) return `PASSWORD ${literal(password)}`;
  const method = typeof encrypted === 'string' ? encrypted : (await server.read('SHOW password_encryption')).trim();
  return `PASSWORD ${literal(method === 'scram-sha-256' ? scramOf(password, randomBytes(16), SCRAM_ITERATIONS) : md5Of(password, name))}`;
}

export async function hasRole(server: Postgres, name: string): Promise<boolean> {
  return (await server.row(`SELECT 1 FROM pg_roles WHERE rolname = ${literal(name)}`)) !== undefined;
}

export interface RoleEdit {
  /** What differs. Nothing for a role that is new. */
  readonly differences: Record<string, boolean | string | string[]> | undefined;
  readonly statements: string[];
}

type StoredRole = Record<(typeof ATTRIBUTES)[number][2], boolean> & { groups: string[]; expires: boolean };

/** Nothing if the role is as it is wanted. Groups are only added. */
export async function roleEdit(server: Postgres, wanted: WantedRole, isUser: boolean): Promise<RoleEdit | undefined> {
  const { name, valid_until } = wanted;
  const stored = await server.row<StoredRole>(`
    SELECT r.*, coalesce(rolvaliduntil, 'infinity') = ${literal(valid_until ?? 'infinity')}::timestamptz AS expires,
      array(SELECT g.rolname FROM pg_auth_members m JOIN pg_roles g ON g.oid = m.roleid WHERE m.member = r.oid) AS groups
    FROM pg_roles r WHERE rolname = ${literal(name)}`);
  const differences: NonNullable<RoleEdit['differences']> = {};
  const clauses: string[] = [];
  for (const [key, keyword, column] of ATTRIBUTES) {
    const value = wanted[key];
    if (value === undefined || value === stored?.[column]) continue;
    differences[key] = value;
    clauses.push(value ? keyword : `NO${keyword}`);
  }
  if (valid_until !== undefined && !stored?.expires) {
    differences.valid_until = valid_until;
    clauses.push(`VALID UNTIL ${literal(valid_until)}`);
  }
  if (wanted.connlimit !== undefined) clauses.push(`CONNECTION LIMIT ${wanted.connlimit}`);
  if (wanted.password !== undefined && wanted.password !== '') {
    const secret =
      stored && !wanted.refresh_password
        ? await server.row<{ rolpassword: string | null }>(
            `SELECT rolpassword FROM pg_authid WHERE rolname = ${literal(name)}`,
          )
        : undefined;
    if (!secret || !isPassword(secret.rolpassword, wanted)) {
      differences.password = true;
      clauses.push(await passwordClause(server, wanted));
    }
  }
  const groups = wanted.groups.filter((group) => group !== '' && !stored?.groups.includes(group));
  if (groups.length > 0) differences.groups = groups;
  if (stored && Object.keys(differences).length === 0) return undefined;
  const start = stored ? 'ALTER ROLE' : isUser ? 'CREATE USER' : 'CREATE ROLE';
  const statements = [
    [start, identifier(name), ...clauses].join(' '),
    ...groups.map((group) => `GRANT ${identifier(group)} TO ${identifier(name)}`),
  ];
  return { differences: stored && differences, statements };
}
