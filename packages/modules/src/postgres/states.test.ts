import { testCases } from '../../test/cases.ts';

// The answers are those of PostgreSQL 15.
const NONE = '[]\n';
const APP = {
  'FROM pg_roles r':
    '[{"rolname":"app","rolsuper":false,"rolinherit":true,"rolcreaterole":false,"rolcreatedb":false,"rolcanlogin":true,"rolreplication":false,"rolconnlimit":-1,"rolpassword":"********","rolvaliduntil":null,"rolbypassrls":false,"rolconfig":null,"oid":"16384","expires":true,"groups":[]}]\n',
};
const SHOP = {
  'FROM pg_database d':
    '[{"owner":"postgres","tablespace":"pg_default","lc_collate":"C.UTF-8","lc_ctype":"C.UTF-8","encoding":"UTF8"}]\n',
};
const CLUSTERS = {
  pg_lsclusters:
    '15 main 5432 online postgres /var/lib/postgresql/15/main /var/log/postgresql/postgresql-15-main.log\n',
};
const NO_DATABASE = {
  retcode: 2,
  stderr:
    'psql: error: connection to server on socket "/var/run/postgresql/.s.PGSQL.5432" failed: FATAL:  database "gone" does not exist\n',
};

const psql = (sql) => `psql -XqAtw -v ON_ERROR_STOP=1 -v VERBOSITY=terse < ${sql}`;
const transaction = (...statements) => psql(['BEGIN', ...statements, 'COMMIT'].join(';\n'));
const moved = { name: 'shop', owner: 'app', tablespace: 'fast' };
const ALTERATIONS = [psql('ALTER DATABASE "shop" OWNER TO "app"'), psql('ALTER DATABASE "shop" SET TABLESPACE "fast"')];

testCases([
  {
    state: 'postgres_database.present',
    title: 'creates a database',
    args: { name: 'shop', owner: 'app', encoding: 'UTF8' },
    answers: { 'FROM pg_database d': NONE },
    commands: [psql(`CREATE DATABASE "shop" owner "app" encoding E'UTF8'`)],
    changes: { shop: 'Present' },
  },
  {
    state: 'postgres_database.present',
    title: 'leaves one whose locale is only spelled otherwise',
    args: { name: 'shop', owner: 'postgres', lc_collate: 'C.utf8' },
    answers: SHOP,
    commands: [],
    changes: {},
  },
  {
    state: 'postgres_database.present',
    title: 'changes the owner and the tablespace',
    args: moved,
    answers: SHOP,
    commands: ALTERATIONS,
    changes: { shop: 'Parameters changed' },
  },
  {
    state: 'postgres_database.present',
    title: 'reports the new owner when the move then fails',
    args: moved,
    answers: { ...SHOP, 'SET TABLESPACE': { retcode: 3, stderr: 'ERROR:  tablespace "fast" does not exist\n' } },
    commands: ALTERATIONS,
    changes: { shop: 'Parameters changed' },
    fails: 'tablespace "fast" does not exist',
  },
  {
    state: 'postgres_database.present',
    title: 'refuses another encoding',
    args: { name: 'shop', encoding: 'LATIN1' },
    answers: SHOP,
    commands: [],
    changes: {},
    fails: 'has the encoding UTF8, which cannot be changed',
  },
  {
    state: 'postgres_user.present',
    title: 'sends the hash of the password, and shows neither',
    args: { name: 'app', password: 'secret' },
    answers: { ...APP, pg_authid: '[{"rolpassword":null}]\n', password_encryption: 'md5\n' },
    commands: [transaction(`ALTER ROLE "app" PASSWORD E'md56a422f785c9e20873908ce25d1736ae2'`)],
    changes: { app: { password: true } },
  },
  {
    state: 'postgres_user.present',
    title: 'changes attributes and groups in one transaction',
    args: { name: 'app', createdb: true, login: true, groups: 'staff' },
    answers: APP,
    commands: [transaction('ALTER ROLE "app" CREATEDB', 'GRANT "staff" TO "app"')],
    changes: { app: { createdb: true, groups: ['staff'] } },
  },
  {
    state: 'postgres_user.present',
    title: 'leaves a user who has the attributes',
    args: { name: 'app', login: true, superuser: false },
    answers: APP,
    commands: [],
    changes: {},
  },
  {
    state: 'postgres_privileges.present',
    title: 'grants a privilege',
    args: { name: 'app', object_name: 'shop', object_type: 'database', privileges: ['create'] },
    answers: { aclexplode: '[{"held":[],"every":["TEMPORARY","CONNECT","CREATE","TEMPORARY","CONNECT"]}]\n' },
    commands: [psql('GRANT CREATE ON DATABASE "shop" TO "app"')],
    changes: { app: 'Present' },
  },
  {
    state: 'postgres_schema.present',
    title: 'is blocked without its database',
    args: { name: 'sales', dbname: 'gone' },
    answers: { pg_namespace: NO_DATABASE },
    commands: [],
    changes: {},
    fails: 'PostgreSQL cannot be asked',
  },
  {
    state: 'postgres_schema.absent',
    title: 'has nothing to do without its database',
    args: { name: 'sales', dbname: 'gone' },
    answers: { pg_namespace: NO_DATABASE },
    commands: [],
    changes: {},
  },
  {
    state: 'postgres_cluster.present',
    title: 'creates a second cluster',
    args: { name: 'reports', version: '15', port: 5433, data_checksums: true },
    answers: CLUSTERS,
    commands: ['pg_createcluster --port 5433 15 reports -- --data-checksums'],
    changes: { '15/reports': 'Present' },
  },
  {
    state: 'postgres_cluster.absent',
    title: 'stops and drops a cluster',
    args: { name: 'main', version: '15' },
    answers: CLUSTERS,
    commands: ['pg_dropcluster --stop 15 main'],
    changes: { main: 'Absent' },
  },
]);
