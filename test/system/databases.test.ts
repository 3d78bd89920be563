import { expect, test } from 'vitest';
import { startMachine } from './machine.ts';

/** Quotes, a backslash and a client command, none of which may be taken for anything but text. */
const AWKWARD = `it's "a" \\! pass; --`;

test('PostgreSQL clusters, roles, databases, schemas, extensions and privileges', async () => {
  const machine = await startMachine();
  const version = await machine.sh('ls /usr/lib/postgresql | tail -1');
  const preview = await machine.apply('app: postgres_user.present', 'test=True');
  expect(preview.app).toMatchObject({ result: null, comment: expect.stringContaining('cannot be asked') });
  await machine.converge(`main: {postgres_cluster.absent: [version: ${version}]}`, 'pg_lsclusters');
  await machine.converge(
    `fresh: {postgres_cluster.present: [version: ${version}, port: 5432, locale: C.UTF-8]}`,
    'pg_lsclusters',
  );
  await machine.sh(`pg_ctlcluster -o '-c log_statement=all -c ssl=off' ${version} fresh start`);
  await machine.sh('install -d -o postgres /srv/space');
  const psql = (sql) => `runuser -u postgres -- psql -XAt shop -c "${sql}"`;
  const inspect = 'runuser -u postgres -- pg_dumpall | grep -v restrict';
  const sls = (password, more = '') => `readers: postgres_group.present
app: {postgres_user.present: [password: ${JSON.stringify(password)}, createdb: true, groups: readers, valid_until: '2099-01-01']}
legacy: {postgres_user.present: [password: old, encrypted: md5]}
space: {postgres_tablespace.present: [directory: /srv/space, owner: app, options: {seq_page_cost: ${password.length}}]}
shop: {postgres_database.present: [owner: app, encoding: utf-8, tablespace: space]}
sales: {postgres_schema.present: [dbname: shop, owner: app]}
hstore: {postgres_extension.present: [maintenance_db: shop]}
connect: {postgres_privileges.present: [name: readers, object_name: shop, object_type: database, privileges: [ALL]]}
${more}`;
  expect(await machine.converge(sls('first'), inspect)).toMatchObject({
    app: { app: 'Present' },
    shop: { shop: 'Present' },
    hstore: { hstore: 'Installed' },
  });
  await machine.sh(psql('create table sales.orders (id serial); create function sales.f(int) returns int return 1'));
  const grants = `tables: {postgres_privileges.present: [name: readers, object_name: ALL, object_type: table, privileges: [select, insert], prepend: sales, maintenance_db: shop]}
function: {postgres_privileges.present: [name: readers, object_name: f(int), object_type: function, privileges: [execute], grant_option: true, prepend: sales, maintenance_db: shop]}
member: {postgres_privileges.present: [name: legacy, object_name: readers, object_type: group]}`;
  expect(await machine.converge(sls(AWKWARD, grants), inspect)).toMatchObject({
    app: { app: { password: true } },
    space: { space: { options: { seq_page_cost: AWKWARD.length } } },
    tables: { readers: 'Present' },
    function: { readers: 'Present' },
    member: { legacy: 'Present' },
  });
  const rows = await machine.call(
    'postgres.psql_query',
    'select current_user, count(*), E\'a,"b"\\nc\' as text from sales.orders',
    'user=app',
    'host=127.0.0.1',
    'maintenance_db=shop',
    `password=${AWKWARD}`,
  );
  expect(rows).toEqual([{ current_user: 'app', count: '0', text: 'a,"b"\nc' }]);
  await machine.sh('install -d -o postgres /srv/other');
  expect(
    await machine.callEach('postgres', {
      created: `tablespace_create('other', '/srv/other', {'seq_page_cost': 2})`,
      altered: `tablespace_alter('other', new_name='moved', new_owner='app')`,
      listed: 'tablespace_list().moved',
      removed: `tablespace_remove('moved')`,
      exists: `tablespace_exists('moved')`,
      shop: 'db_list().shop',
    }),
  ).toEqual({
    created: true,
    altered: true,
    listed: { Owner: 'app', ACL: '', Opts: '{seq_page_cost=2}', Location: '/srv/other' },
    removed: true,
    exists: false,
    shop: expect.objectContaining({ Owner: 'app', Encoding: 'UTF8', Tablespace: 'space' }),
  });
  expect(await machine.sh('cat /var/log/postgresql/*fresh.log')).not.toMatch(/'first'|pass; --/);

  await machine.converge(
    `revoke: {postgres_privileges.absent: [name: readers, object_name: orders, object_type: table, privileges: [insert], prepend: sales, maintenance_db: shop]}
shop: {postgres_database.present: [owner: legacy, owner_recurse: true]}`,
    inspect,
  );
  expect(await machine.sh(psql("select relowner::regrole, relacl from pg_class where relname = 'orders'"))).toMatch(
    /^legacy\|.*readers=r\/legacy/,
  );
  const gone = await machine.converge(
    'hstore: {postgres_extension.absent: [maintenance_db: shop]}\nshop: postgres_database.absent\nspace: postgres_tablespace.absent\napp: postgres_user.absent',
    inspect,
  );
  expect(gone).toEqual({
    hstore: { hstore: 'Absent' },
    shop: { shop: 'Absent' },
    space: { space: 'Absent' },
    app: { app: 'Absent' },
  });
});

test('MariaDB users, databases, grants and queries', async () => {
  const machine = await startMachine();
  await machine.sh(
    'install -d -o mysql /run/mysqld /tmp/db; mariadb-install-db --user=mysql --datadir=/tmp/db --skip-test-db',
  );
  await machine.serve(
    'mariadbd --user=mysql --datadir=/tmp/db --general-log --general-log-file=/tmp/db/all.log --sql-mode=NO_BACKSLASH_ESCAPES',
    3306,
  );
  await expect.poll(async () => (await machine.attempt('mariadb -e "select 1"')).status).toBe(0);
  const inspect =
    'mariadb -e "select * from mysql.global_priv; select * from mysql.db; select * from information_schema.schemata"';
  const sls = (password, collate) => `shop_db: {mysql_database.present: [character_set: utf8mb4, collate: ${collate}]}
app: {mysql_user.present: [password: ${JSON.stringify(password)}]}
"o'brien\\\\": {mysql_user.present: [allow_passwordless: true, unix_socket: true]}
grant: {mysql_grants.present: [grant: 'select,insert, create', database: shop_db.*, user: app]}
everything: {mysql_grants.present: [grant: all, database: '*.*', user: "o'brien\\\\", grant_option: true]}`;
  expect(await machine.converge(sls('first', 'utf8mb4_bin'), inspect)).toMatchObject({
    shop_db: { shop_db: 'Present' },
    app: { app: 'Present' },
    grant: { grant: 'Present' },
  });
  expect(await machine.converge(sls(AWKWARD, 'utf8mb4_general_ci'), inspect)).toMatchObject({
    shop_db: { collate: { before: 'utf8mb4_bin', now: 'utf8mb4_general_ci' } },
    app: { app: 'Updated' },
  });
  const asApp = `connection_user: app, connection_pass: ${JSON.stringify(AWKWARD)}`;
  expect(
    (
      await machine.apply(
        `table: {mysql_query.run: [database: shop_db, query: create table orders (id int), ${asApp}]}`,
      )
    ).table.result,
  ).toBe(true);
  expect(await machine.call('mysql.db_tables', 'shop_db')).toEqual(['orders']);
  expect(await machine.sh('cat /tmp/db/all.log')).not.toMatch(/'first'|pass; --/);

  const queries = `
once: {mysql_query.run: [database: shop_db, query: 'insert into orders values (7);', output: /tmp/once, overwrite: False]}
file: {mysql_query.run: [database: shop_db, query: select id from orders, output: /tmp/rows, overwrite: False]}
grain: {mysql_query.run: [database: , check_db_exists: False, query: select 1 as n, output: grain, grain: sql, key: one, overwrite: False]}`;
  expect(await machine.converge(queries, 'cat /tmp/once')).toMatchObject({
    grain: { query: 'Executed. Output into grain: sql:one' },
  });
  expect(await machine.sh('cat /tmp/once /tmp/rows')).toBe('rows affected:1\nid:7');
  expect(await machine.call('grains.get', 'sql:one:results')).toEqual([{ n: '1' }]);

  await machine.converge('less: {mysql_grants.absent: [grant: insert, database: shop_db.*, user: app]}', inspect);
  await machine.converge(
    'only: {mysql_grants.present: [grant: select, database: shop_db.*, user: app, revoke_first: true]}',
    inspect,
  );
  expect(await machine.call('mysql.user_grants', 'app')).toEqual([
    'GRANT USAGE ON *.* TO `app`@`localhost`',
    'GRANT SELECT ON `shop\\_db`.* TO `app`@`localhost`',
  ]);
  expect(await machine.converge('app: mysql_user.absent\nshop_db: mysql_database.absent', inspect)).toEqual({
    app: { app: 'Absent' },
    shop_db: { shop_db: 'Absent' },
  });
});
